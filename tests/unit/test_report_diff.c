/* Comparing two profiles. */
#include "tests/support/test.h"

#include "analyzer/diff.h"
#include "tests/support/synthetic.h"

#include <math.h>

/* Takes both experiments. */
static void assert_diff(Experiment *before, Experiment *after, const char *arguments,
                        const char *columns, const char *expected) {
    g_autoptr(Profile) old = profile_new(before), new = profile_new(after);
    g_autoptr(Query) query = synthetic_query(arguments, nullptr);
    g_autoptr(GError) error = nullptr;
    g_autoptr(Table) table = diff_run(old, new, query, &error);
    g_autofree char *golden = table ? table_golden(table, columns) : g_strdup(error->message);
    assert_string_equal(golden, expected);
}

TEST(real_changes_come_first_and_noise_is_not_one) {
    Experiment *old = synthetic_new(), *new = synthetic_new();
    synthetic_samples(old, 5000, "main;steady", .thread = 1);
    synthetic_samples(new, 5400, "main;steady", .thread = 1);
    synthetic_samples(old, 400, "main;tuned", .thread = 1);
    synthetic_samples(new, 100, "main;tuned", .thread = 1);
    synthetic_samples(new, 60, "main;added", .thread = 1);
    synthetic_samples(old, 4, "main;rare", .thread = 1);
    assert_diff(old, new, "diff", "function old_seconds new_seconds delta_seconds significant",
                "tuned | 0.4 | 0.1 | -0.3 | true\nadded | 0 | 0.06 | 0.06 | true\n"
                "steady | 5 | 5.4 | 0.4 | false\nrare | 0.004 | 0 | -0.004 | false\n");
}

TEST(rates_may_differ) {
    Experiment *old = synthetic_new(), *new = synthetic_new();
    synthetic_samples(old, 1000, "work", .weight = 1000000);
    synthetic_samples(old, 30, "brief", .weight = 1000000);
    synthetic_samples(new, 20, "work", .weight = 50000000);
    assert_diff(old, new, "diff", "function delta_seconds significant",
                "brief | -0.03 | false\nwork | 0 | false\n");
}

TEST(code_is_matched_after_a_rename_and_an_edit_above_it) {
    Experiment *old = synthetic_new(), *new = synthetic_new();
    synthetic_samples(old, 300, "solve:5", .thread = 1);
    synthetic_samples(old, 200, "libm.so.5!exp:5", .thread = 1);
    synthetic_samples(new, 100, "tuned!solve:12", .thread = 1);
    synthetic_samples(new, 200, "libm.so.6!exp:5", .thread = 1);
    new->modules.at[1].program = true;
    new->functions.at[1].line += 7;
    assert_diff(old, new, "diff --by line", "function line old_seconds new_seconds",
                "solve | 12 | 0.3 | 0.1\nexp | 5 | 0.2 | 0.2\n");
}

TEST(an_openmp_body_counts_as_its_function) {
    Experiment *old = synthetic_new(), *new = synthetic_new();
    synthetic_samples(old, 500, "main;lhs", .thread = 1);
    synthetic_samples(new, 20, "main;lhs", .thread = 1);
    synthetic_samples(new, 280, "main;lhs;lhs{30}", .thread = 1);
    g_autoptr(Profile) before = profile_new(old), after = profile_new(new);
    for (int totals = 0; totals < 2; totals++) {
        Growth growth;
        Query query = {.sort = "function", .top = 1};
        g_autoptr(Table) table =
            diff_compare(before, after, &query, (DiffOptions){.totals = totals}, &growth, nullptr);
        g_autofree char *golden = table_golden(table, "function old_seconds new_seconds");
        assert_string_equal(golden, "lhs | 0.5 | 0.3\n");
        assert_float_equal(growth.percent, -40, 1e-6);
        assert_true(growth.beyond_sampling_error);
    }
}

static Experiment *with_faults(unsigned faults, EventType first) {
    Experiment *experiment = synthetic_new();
    experiment->events.at[1].type = first;
    Id name = experiment_add_string(experiment, "page-faults");
    Id event = experiment_add_event(experiment, (Event){.name = name, .type = EVENT_COUNT});
    synthetic_samples(experiment, 10, "touch", .thread = 1);
    synthetic_samples(experiment, faults, "touch", .event = event, .weight = 100);
    return experiment;
}

TEST(each_common_event_is_compared) {
    assert_diff(with_faults(300, EVENT_TIME), with_faults(100, EVENT_TIME), "diff",
                "delta_seconds old_page-faults delta_page-faults significant",
                "0 | 30000 | -20000 | false\n");
    assert_diff(with_faults(300, EVENT_TIME), with_faults(100, EVENT_COUNT),
                "diff --event page-faults", "delta_seconds delta_page-faults significant",
                "- | -20000 | true\n");
    assert_diff(with_faults(1, EVENT_TIME), with_faults(1, EVENT_COUNT), "diff", "",
                "the old run measures seconds and the new one cpu-clock; if both have an event, "
                "name it with --event");
}

/* Samples fall at random on 300 functions, a few hot and most cold. */
static Profile *random_run(GRand *random) {
    enum { FUNCTIONS = 300 };
    Experiment *experiment = synthetic_new();
    unsigned counts[FUNCTIONS] = {};
    for (int i = 0; i < 5000; i++)
        counts[(int)(FUNCTIONS * pow(g_rand_double(random), 3))]++;
    for (int i = 0; i < FUNCTIONS; i++) {
        g_autofree char *name = g_strdup_printf("f%d", i);
        synthetic_samples(experiment, counts[i], name, .thread = 1);
    }
    return profile_new(experiment);
}

TEST(sampling_error_alone_seldom_raises_an_alarm) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned alarms = 0;
    for (int round = 0; round < 100; round++) {
        g_autoptr(Profile) old = random_run(random), new = random_run(random);
        g_autoptr(Table) table =
            diff_compare(old, new, &(Query){}, (DiffOptions){}, &(Growth){}, nullptr);
        alarms += table_cell(table, table->rows[0], "significant").number;
    }
    assert_in_range(alarms, 0, 1);
}

TEST(an_unfinished_run_is_noted) {
    Experiment *killed = synthetic_new();
    killed->runs.at[1].named = false;
    g_autoptr(Profile) old = profile_new(synthetic_new()), new = profile_new(killed);
    g_autoptr(Table) table = diff_run(old, new, &(Query){}, nullptr);
    assert_true(g_str_has_prefix(table->notes->pdata[table->notes->len - 1],
                                 "New run: The collector did not finish"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_changes_come_first_and_noise_is_not_one),
        cmocka_unit_test(rates_may_differ),
        cmocka_unit_test(code_is_matched_after_a_rename_and_an_edit_above_it),
        cmocka_unit_test(an_openmp_body_counts_as_its_function),
        cmocka_unit_test(each_common_event_is_compared),
        cmocka_unit_test(sampling_error_alone_seldom_raises_an_alarm),
        cmocka_unit_test(an_unfinished_run_is_noted),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
