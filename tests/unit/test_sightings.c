/* When the evidence of other instants settles who called a frame. */
#include "tests/support/test.h"

#include "collector/unwind/sightings.h"
#include "common/clock.h"

typedef struct {
    Experiment *experiment;
    Rules *rules;
    Path *path;
    Sightings *sightings;
    Frame callee, callers[2];
    Id stacks[2];
    unsigned now_ms;
} World;

static int set_up(void **state) {
    World *world = *state = g_new0(World, 1);
    world->experiment = experiment_new();
    world->rules = rules_new(world->experiment);
    world->path = path_new(world->experiment, world->rules);
    world->sightings = sightings_new();
    const Mapping code = {.executable = true};
    world->callee = (Frame){rules_find(world->rules, &code, 100), 0x7000};
    for (unsigned i = 0; i < 2; i++) {
        world->callers[i] = (Frame){rules_find(world->rules, &code, 200 + i), 0x7010};
        world->stacks[i] = path_intern(world->path, 0, &world->callers[i], 1);
    }
    return 0;
}

static int tear_down(void **state) {
    World *world = *state;
    sightings_free(world->sightings);
    path_free(world->path);
    rules_free(world->rules);
    experiment_free(world->experiment);
    g_free(world);
    return 0;
}

/* Sightings come every other millisecond, from 2 on. */
static void see(World *world, unsigned caller, unsigned times) {
    Frame frames[] = {world->callee, world->callers[caller]};
    path_intern(world->path, 0, frames + 1, 1);
    while (times--)
        sightings_add(world->sightings, world->path, frames, 2,
                      (world->now_ms += 2) * MILLISECOND_NS);
}

enum { UNKNOWN = 2 };

static unsigned caller_at(World *world, unsigned time_ms, bool deep) {
    Id callers;
    if (sightings_judge(world->sightings, &world->callee, deep, time_ms * MILLISECOND_NS,
                        &callers) != CALLERS_KNOWN)
        return UNKNOWN;
    assert_true(callers == world->stacks[0] || callers == world->stacks[1]);
    return callers == world->stacks[1];
}

TEST(one_sighting_serves_only_a_deep_frame) {
    assert_int_equal(caller_at(*state, 1, true), UNKNOWN);
    see(*state, 1, 1);
    assert_int_equal(caller_at(*state, 1, true), 1);
    assert_int_equal(caller_at(*state, 1, false), UNKNOWN);
    see(*state, 1, 20);
    assert_int_equal(caller_at(*state, 3, false), 1);
    assert_int_equal(caller_at(*state, 1, false), UNKNOWN);
    assert_int_equal(caller_at(*state, 1000, false), UNKNOWN);
}

TEST(slow_turns_are_told_apart_but_for_their_edges) {
    see(*state, 0, 50);
    see(*state, 1, 50);
    assert_int_equal(caller_at(*state, 99, false), 0);
    assert_int_equal(caller_at(*state, 101, false), UNKNOWN);
    assert_int_equal(caller_at(*state, 103, false), 1);
    assert_int_equal(caller_at(*state, 201, false), UNKNOWN);
}

TEST(a_rare_brief_caller_casts_doubt_on_all) {
    for (int turn = 0; turn < 10; turn++) {
        see(*state, 0, 49);
        see(*state, 1, 1);
    }
    assert_int_equal(caller_at(*state, 51, false), UNKNOWN);
    assert_int_equal(caller_at(*state, 51, true), UNKNOWN);
}

TEST(a_pause_in_the_sightings_may_hide_a_turn) {
    World *world = *state;
    see(world, 1, 20);
    see(world, 0, 20);
    world->now_ms += 50;
    see(world, 0, 20);
    assert_int_equal(caller_at(world, 100, false), UNKNOWN);
    assert_int_equal(caller_at(world, 141, false), 0);
}

TEST(old_sightings_expire) {
    World *world = *state;
    see(world, 0, 20);
    see(world, 1, 20);
    sightings_expire(world->sightings, 50 * MILLISECOND_NS);
    assert_int_equal(caller_at(world, 21, false), UNKNOWN);
    assert_int_equal(caller_at(world, 61, false), 1);
    sightings_expire(world->sightings, SECOND_NS);
    assert_int_equal(caller_at(world, 61, false), UNKNOWN);
}

#define IN_WORLD(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_WORLD(one_sighting_serves_only_a_deep_frame),
        IN_WORLD(slow_turns_are_told_apart_but_for_their_edges),
        IN_WORLD(a_rare_brief_caller_casts_doubt_on_all),
        IN_WORLD(a_pause_in_the_sightings_may_hide_a_turn),
        IN_WORLD(old_sightings_expire),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
