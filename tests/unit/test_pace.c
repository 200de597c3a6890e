/* When watchpoints' hits show a thread to be on a line all the time, and for how long. */
#include "collector/access/suspects.h"
#include "common/clock.h"
#include "tests/support/test.h"

enum { TRAP_NS = 6000, LIMIT = 56 };

/* Each `burst` hits are followed by a pause, and one hit in `write_every` writes. The self-test
 * found traps slower than they are. */
static Pace pace_of(unsigned hits, unsigned burst, uint64_t pause_ns, unsigned write_every) {
    Pace pace = {.trap_ns = TRAP_NS * 4 / 3, .hit_limit = LIMIT};
    for (unsigned i = 0; i < hits; i++)
        pace_add_hit(&pace, SECOND_NS + i * TRAP_NS + i / burst * pause_ns, 0x4000,
                     i % write_every ? (SeenStore){} : (SeenStore){0x1234, 0xff});
    return pace;
}

static Tempo tempo_of(unsigned hits, unsigned burst, uint64_t pause_ns) {
    Pace pace = pace_of(hits, burst, pause_ns, 1);
    return pace_tempo(&pace);
}

TEST(steady_means_about_as_fast_as_traps) {
    assert_int_equal(tempo_of(LIMIT, 1, 500), TEMPO_FAST);
    assert_int_equal(tempo_of(LIMIT, 30, MILLISECOND_NS), TEMPO_FAST);
    assert_int_equal(tempo_of(2 * LIMIT, LIMIT, MILLISECOND_NS), TEMPO_FAST);
    assert_int_equal(tempo_of(LIMIT, 2, 5000), TEMPO_FAIR);
    assert_int_equal(tempo_of(LIMIT, 1, 7000), TEMPO_SLOW);
    assert_int_equal(tempo_of(LIMIT, 16, 50 * MICROSECOND_NS), TEMPO_SLOW);
    assert_int_equal(tempo_of(LIMIT / 2, 1, 0), TEMPO_SLOW);
}

TEST(a_rare_write_among_reads_is_no_steady_store) {
    Pace updates = pace_of(LIMIT, 1, 0, 2), polls = pace_of(LIMIT, 1, 0, 20);
    assert_int_equal(pace_usual_store(&updates).instruction, 0x1234);
    assert_int_equal(pace_usual_store(&polls).bytes, 0);
}

TEST(steadiness_ends_with_a_quiet_window_or_in_time) {
    Suspect line = {};
    Pace busy = pace_of(LIMIT, 1, 0, 1), quiet = pace_of(0, 1, 0, 1);
    for (Id thread = 1; thread <= 2; thread++) {
        suspect_add_access(&line, &(SeenAccess){thread, 8 * thread, 8, true, SECOND_NS});
        suspect_set_pace(&line, thread, &busy, SECOND_NS);
    }
    assert_true(suspect_has_steady_rival(&line, 1, SECOND_NS));
    assert_false(suspect_has_steady_rival(&line, 1, SECOND_NS + 1));
    assert_int_equal(suspect_steady_store(&line, 2, 2 * SECOND_NS).bytes, 0xff);
    assert_int_equal(suspect_steady_store(&line, 2, 10 * SECOND_NS).bytes, 0);
    suspect_set_pace(&line, 2, &quiet, SECOND_NS);
    assert_false(suspect_has_steady_rival(&line, 1, SECOND_NS));
    assert_int_equal(suspect_steady_store(&line, 2, SECOND_NS).bytes, 0);
}

TEST(a_fair_pace_counts_only_beside_a_fast_one) {
    Suspect line = {};
    Pace fast = pace_of(LIMIT, 1, 0, 1), fair = pace_of(LIMIT, 2, 5000, 1);
    for (Id thread = 1; thread <= 2; thread++) {
        suspect_add_access(&line, &(SeenAccess){thread, 8 * thread, 8, true, SECOND_NS});
        suspect_set_pace(&line, thread, &fair, SECOND_NS);
    }
    assert_int_equal(suspect_steady_store(&line, 1, SECOND_NS).bytes, 0);
    suspect_set_pace(&line, 2, &fast, SECOND_NS);
    assert_int_equal(suspect_steady_store(&line, 1, SECOND_NS).bytes, 0xff);
    assert_true(suspect_has_steady_rival(&line, 2, SECOND_NS));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_means_about_as_fast_as_traps),
        cmocka_unit_test(a_rare_write_among_reads_is_no_steady_store),
        cmocka_unit_test(steadiness_ends_with_a_quiet_window_or_in_time),
        cmocka_unit_test(a_fair_pace_counts_only_beside_a_fast_one),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
