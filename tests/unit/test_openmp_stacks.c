/* The rewriting of OpenMP stacks, and the totals of regions, on synthetic experiments. */
#include "common/clock.h"
#include "tests/support/synthetic.h"
#include "tests/support/test.h"

constexpr uint64_t MS = MILLISECOND_NS;
#define GOMP "libgomp.so.1!"
#define WORKER "libc.so.6!start_thread;" GOMP "thread_start"
#define OPENS(function) function ":5;" GOMP "GOMP_parallel;" function "{5}:6"
#define BARRIER ";" GOMP "GOMP_barrier;" GOMP "wait"
#define TREE "depth function total_samples"

TEST(workers_hang_under_the_opener) {
    Experiment *experiment = synthetic_new();
    synthetic_samples(experiment, 10, "main;" OPENS("solve"));
    synthetic_samples(experiment, 6, WORKER ";solve{5}:6", .thread = 2);
    synthetic_samples(experiment, 4, WORKER ";solve{5}:7" BARRIER, .thread = 2);
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_report(
        profile, "tree", TREE,
        "0 | main | 20\n1 | solve | 20\n2 | solve [omp app.c:5] | 20\n3 | [omp barrier] | 4\n");
    assert_report(profile, "regions", "function line work_seconds wait_seconds imbalance_percent",
                  "solve | 5 | 0.016 | 0.004 | 20\n");
}

static Profile *two_openers(unsigned samples_a_turn) {
    Experiment *experiment = synthetic_new();
    for (unsigned turn = 0; turn < 100 / samples_a_turn; turn++)
        synthetic_samples(experiment, samples_a_turn,
                          turn % 2 ? "b;" OPENS("solve") : "a;" OPENS("solve"));
    synthetic_samples(experiment, 100, WORKER ";solve{5}:6", .thread = 2);
    return profile_new(experiment);
}

TEST(openers_that_take_slow_turns_are_told_apart) {
    g_autoptr(Profile) profile = two_openers(25);
    assert_report(profile, "hotspots --thread 2 --function a --by thread", "self_samples", "50\n");
}

TEST(openers_that_take_fast_turns_are_not_guessed) {
    g_autoptr(Profile) profile = two_openers(2);
    assert_report(profile, "tree --thread 2", TREE, "0 | solve [omp app.c:5] | 100\n");
}

TEST(fast_turns_that_look_slow_for_a_while_are_not_believed) {
    Experiment *experiment = synthetic_new();
    for (unsigned turn = 0; turn < 30; turn++)
        synthetic_samples(experiment, turn / 10 == 1 ? 8 : 1,
                          turn % 2 ? "b;" OPENS("solve") : "a;" OPENS("solve"));
    synthetic_samples(experiment, 100, WORKER ";solve{5}:6", .thread = 2);
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_report(profile, "tree --thread 2", TREE, "0 | solve [omp app.c:5] | 100\n");
}

TEST(one_long_wait_is_divided_between_a_region_and_serial_code) {
    Experiment *experiment = synthetic_new();
    synthetic_samples(experiment, 100, "main;" OPENS("solve"));
    synthetic_samples(experiment, 200, "main;output");
    synthetic_samples(experiment, 1, WORKER ";solve{5}:6", .thread = 2);
    Id stack = synthetic_stack(experiment, WORKER ":2;" GOMP "wait");
    experiment_add_wait(experiment, (Wait){0, 300 * MS, 300 * MS, 2, stack, BLOCKED_IN_FUTEX});
    g_autoptr(Profile) profile = profile_new(experiment);
    g_autoptr(Table) table = synthetic_report(profile, "waits", nullptr);
    g_autofree char *places = table_golden(table, "function reason");
    assert_string_equal(places, "output | omp idle\nsolve [omp app.c:5] | omp end barrier\n");
    assert_float_equal(cell_value(table_cell(table, table->rows[0], "seconds")), 0.2, 0.003);
}

TEST(the_runtimes_constructor_is_no_worker) {
    Experiment *experiment = synthetic_new();
    synthetic_samples(experiment, 1, "ld-linux.so.2!_dl_init;" GOMP "initialize");
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_report(profile, "tree", TREE, "0 | _dl_init | 1\n1 | [omp runtime] | 1\n");
}

/* Both threads wait for a third of the time, `run` samples at once. */
static Profile *equal_waits(unsigned run) {
    Experiment *experiment = synthetic_new();
    for (unsigned turn = 0; turn < 60 / run; turn++) {
        synthetic_samples(experiment, 2 * run, OPENS("solve"));
        synthetic_samples(experiment, run, OPENS("solve") BARRIER);
        synthetic_samples(experiment, run, WORKER ";solve{5}:6" BARRIER, .thread = 2);
        synthetic_samples(experiment, 2 * run, WORKER ";solve{5}:6", .thread = 2);
    }
    return profile_new(experiment);
}

TEST(long_waits_are_imbalance_even_if_they_average_out) {
    g_autoptr(Profile) brief = equal_waits(2), lasting = equal_waits(10);
    assert_report(brief, "regions", "wait_percent imbalance_percent", "33.33 | 0\n");
    assert_report(lasting, "regions", "wait_percent imbalance_percent", "33.33 | 33.33\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(workers_hang_under_the_opener),
        cmocka_unit_test(openers_that_take_slow_turns_are_told_apart),
        cmocka_unit_test(openers_that_take_fast_turns_are_not_guessed),
        cmocka_unit_test(fast_turns_that_look_slow_for_a_while_are_not_believed),
        cmocka_unit_test(one_long_wait_is_divided_between_a_region_and_serial_code),
        cmocka_unit_test(the_runtimes_constructor_is_no_worker),
        cmocka_unit_test(long_waits_are_imbalance_even_if_they_average_out),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
