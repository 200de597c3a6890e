/* Seeded runs of random keys, mouse events and sizes. The sanitizers are the main judge. */
#include "tests/support/replay.h"
#include "tests/support/synthetic.h"
#include "tests/support/test.h"

enum { INPUTS_IN_A_RUN = 1500 };

static Input random_input(GRand *random, const Canvas *canvas) {
    static const gunichar typed[] = {'e', 'l', 'a', '1', 0xe9, 0x301, 0x8bfb, 0x202e, 1};
    int dice = g_rand_int_range(random, 0, 100);
    if (dice < 15)
        return (Input){g_rand_int_range(random, INPUT_WHEEL_UP, INPUT_LIMIT),
                       g_rand_int_range(random, -1, canvas->width + 2),
                       g_rand_int_range(random, -1, canvas->height + 2)};
    if (dice < 20)
        return (Input){.key = typed[g_rand_int_range(random, 0, G_N_ELEMENTS(typed))]};
    if (dice < 45)
        return (Input){.key = dice < 33   ? INPUT_ENTER
                              : dice < 38 ? INPUT_DOWN
                              : dice < 42 ? INPUT_ESCAPE
                                          : INPUT_TAB};
    const Binding *binding = &bindings[g_rand_int_range(random, ACTION_UP, ACTION_COUNT)];
    gunichar key = binding->keys[g_rand_int_range(random, 0, BINDING_KEY_LIMIT)];
    return (Input){.key = key ? key : binding->keys[0]};
}

static void resize_at_random(GRand *random, Replay *replay) {
    bool tiny = g_rand_int_range(random, 0, 3) == 0;
    replay_resize(replay, g_rand_int_range(random, 1, tiny ? 12 : 260),
                  g_rand_int_range(random, 1, tiny ? 8 : 50), g_rand_boolean(random),
                  g_rand_boolean(random));
}

/* Each glyph can be shown, and takes just the columns that the canvas gave it. */
static void assert_canvas_is_sound(const Canvas *canvas) {
    for (int y = 0; y < canvas->height; y++)
        for (int x = 0; x < canvas->width;) {
            gunichar character = canvas_glyph(canvas, x++, y)->character;
            if (character >= ' ' && character <= '~')
                continue;
            assert_true(canvas->unicode && g_unichar_isprint(character));
            if (g_unichar_iswide(character))
                assert_true(x < canvas->width && !canvas_glyph(canvas, x++, y)->character);
        }
}

static void run(unsigned seed, Experiment *new, Experiment *old) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(Replay) replay = replay_new(new, old);
    for (int i = 0; i < INPUTS_IN_A_RUN; i++) {
        if (g_rand_int_range(random, 0, 40) == 0)
            resize_at_random(random, replay);
        else
            replay_input(replay, random_input(random, replay->canvas));
        assert_canvas_is_sound(replay->canvas);
    }
}

/* SEEDS=N in the environment makes a longer search. */
static unsigned seed_count(void) {
    return g_ascii_strtoull(g_getenv("SEEDS") ?: "3", nullptr, 10);
}

TEST(one_experiment) {
    for (unsigned seed = 0; seed < seed_count(); seed++)
        run(seed, replay_experiment(false), nullptr);
}

TEST(two_experiments) {
    for (unsigned seed = 0; seed < seed_count(); seed++)
        run(1000 + seed, replay_experiment(true), replay_experiment(false));
}

TEST(an_empty_experiment) {
    for (unsigned seed = 0; seed < seed_count(); seed++)
        run(2000 + seed, synthetic_new(), seed % 2 ? replay_experiment(false) : nullptr);
}

/* Deep recursion, many threads, a truncated stack, and times and weights that no run could have. */
static Experiment *extreme_experiment(unsigned seed) {
    Experiment *experiment = synthetic_new();
    g_autoptr(GString) deep = g_string_new("main");
    for (Id thread = 1; thread <= 80; thread++) {
        g_string_append_printf(deep, ";descend_%u;again", thread % 7);
        synthetic_samples(experiment, 1 + thread % 3, deep->str, .thread = thread, .cpu = thread);
    }
    synthetic_samples(experiment, 9, "?;lost", .weight = seed % 2 ? UINT64_MAX / 4 : 1);
    if (seed % 3)
        experiment->runs.at[1].wall_ns = seed % 3 == 1 ? UINT64_MAX : 1;
    return experiment;
}

TEST(an_extreme_experiment) {
    for (unsigned seed = 0; seed < seed_count(); seed++)
        run(3000 + seed, extreme_experiment(seed), nullptr);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_experiment),
        cmocka_unit_test(two_experiments),
        cmocka_unit_test(an_empty_experiment),
        cmocka_unit_test(an_extreme_experiment),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
