/* Filters, the names that users type, and what a mistake gets for an answer. */
#include "tests/support/test.h"

#include "analyzer/filters.h"
#include "tests/support/synthetic.h"

static Profile *two_processes(void) {
    Experiment *experiment = synthetic_new();
    synthetic_samples(experiment, 10, "main;solve", .cpu = 0);
    synthetic_samples(experiment, 20, "main;solve;libm.so.6!exp", .cpu = 1);
    synthetic_samples(experiment, 40, "main;print", .thread = 2, .cpu = 2);
    Id name = experiment_add_string(experiment, "helper");
    Id process = experiment_add_process(experiment, (Process){.run = 1, .pid = 200, .name = name});
    Id thread = experiment_add_thread(experiment, (Thread){process, .tid = 200, .name = name});
    synthetic_samples(experiment, 80, "helper!main", .thread = thread, .cpu = 3);
    return profile_new(experiment);
}

static uint64_t samples_kept(const Profile *profile, const char *filters) {
    g_autoptr(Query) query = synthetic_query(filters, nullptr);
    g_autoptr(Selection) selection = selection_new(profile, query, nullptr);
    assert_non_null(selection);
    uint64_t walked = 0;
    FOR_EACH_SELECTED (sample, selection)
        walked++;
    assert_int_equal(walked, selection->total->samples);
    return walked;
}

TEST(each_filter_keeps_its_samples) {
    g_autoptr(Profile) profile = two_processes();
    assert_int_equal(samples_kept(profile, "--thread 2"), 40);
    assert_int_equal(samples_kept(profile, "--thread 101"), 40);
    assert_int_equal(samples_kept(profile, "--thread 'help*'"), 80);
    assert_int_equal(samples_kept(profile, "--process 100"), 70);
    assert_int_equal(samples_kept(profile, "--process helper"), 80);
    assert_int_equal(samples_kept(profile, "--cpu 0,2-3"), 130);
    assert_int_equal(samples_kept(profile, "--cpu 9"), 0);
    assert_int_equal(samples_kept(profile, "--module libm"), 20);
    assert_int_equal(samples_kept(profile, "--module /bin/app"), 50);
    assert_int_equal(samples_kept(profile, "--function solve"), 30);
    assert_int_equal(samples_kept(profile, "--function main@helper"), 80);
    assert_int_equal(samples_kept(profile, "--time :0.01"), 30);
    assert_int_equal(samples_kept(profile, "--time 0.05:"), 30);
    assert_int_equal(samples_kept(profile, "--time 5:6"), 0);
}

TEST(values_are_alternatives_and_filters_combine) {
    g_autoptr(Profile) profile = two_processes();
    assert_int_equal(samples_kept(profile, "--function exp --function print"), 60);
    assert_int_equal(samples_kept(profile, "--thread 1 --thread 3 --module app"), 10);
    assert_int_equal(
        samples_kept(profile, "--thread 3 --time 0.02:0.03 --time 0:0.01 --time 0.005:0.012"), 22);
    assert_report(profile, "hotspots --function solve --top 1", "function self_percent",
                  "exp | 66.67\n");
}

#define assert_refused(profile, arguments, message) \
    assert_report(profile, arguments, "", "error: " message)

TEST(a_mistake_gets_the_nearest_name) {
    g_autoptr(Profile) profile = two_processes();
    assert_refused(profile, "hotpsots", "there is no view 'hotpsots'; did you mean 'hotspots'?");
    assert_refused(profile, "callers slove",
                   "the experiment has no function 'slove'; did you mean 'solve'?");
    assert_refused(profile, "hotspots --sort self_secnods",
                   "no column 'self_secnods' to sort by; did you mean 'self_seconds'?");
    assert_refused(profile, "tree --module ap",
                   "the experiment has no module 'ap'; did you mean 'app'?");
    assert_refused(
        profile, "tree --thread 9",
        "the experiment has no thread '9'; `ptu report hotspots --by thread` lists them");
    assert_refused(profile, "callers", "name a function: ptu report callers FUNCTION");
    assert_refused(profile, "hotspots --loops",
                   "the hotspots view does not take --loops; it is for tree");
    assert_refused(profile, "tree --time 2:1", "--time 2:1 ends before it begins");
    assert_refused(profile, "tree --time nan:1",
                   "--time takes FROM:TO in seconds, such as 1.5:3, not 'nan:1'");
    assert_refused(profile, "tree --top -1", "--top takes a whole number or 'all', not '-1'");
    assert_refused(profile, "tree --rank 0",
                   "--rank needs an experiment that was collected under MPI");
    assert_refused(profile, "tree --event x", "the experiment has no event 'x'; it has cpu-clock");
}

TEST(cpp_functions_answer_to_their_short_names) {
    Experiment *experiment = synthetic_new();
    synthetic_samples(experiment, 1, "void ns::Grid<int>::fill<float>(float) const", .thread = 1);
    synthetic_samples(experiment, 2, "ns::Grid<long>::fill(long)", .thread = 1);
    synthetic_samples(experiment, 4, "ns::refill()", .thread = 1);
    synthetic_samples(experiment, 8, "ns::Grid<long>::operator()(int)", .thread = 1);
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_int_equal(samples_kept(profile, "--function 'ns::Grid<long>::fill(long)'"), 2);
    assert_int_equal(samples_kept(profile, "--function ns::Grid::fill"), 3);
    assert_int_equal(samples_kept(profile, "--function fill"), 3);
    assert_int_equal(samples_kept(profile, "--function '*fill'"), 7);
    assert_int_equal(samples_kept(profile, "--function 'Grid::operator()'"), 8);
}

TEST(every_row_narrows_a_query_to_its_own_samples) {
    static const char *const views[] = {"hotspots", "hotspots --by thread", "hotspots --by process",
                                        "hotspots --by cpu", "hotspots --by module"};
    g_autoptr(Profile) profile = two_processes();
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        g_autoptr(Table) table = synthetic_report(profile, views[i], nullptr);
        for (size_t j = 0; j < table->row_count; j++) {
            g_autoptr(Query) query = query_new(nullptr);
            assert_true(query_narrow(query, profile, &table->rows[j]->target));
            g_autofree char *filters = query_filters_text(query);
            assert_int_equal(
                samples_kept(profile, filters),
                table_cell(table, table->rows[j], i ? "self_samples" : "total_samples").number);
        }
    }
}

TEST(a_query_reads_back_from_its_command) {
    const char *arguments = "annotate 'a $(b) c' --top all --asm --thread 1 --thread 'it'\\''s'";
    g_autoptr(Query) query = synthetic_query(arguments, nullptr);
    g_autoptr(Query) copy = query_copy(query);
    g_autofree char *command = query_to_command(copy, nullptr);
    g_autofree char *expected = g_strconcat("ptu report ", arguments, nullptr);
    assert_string_equal(command, expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_filter_keeps_its_samples),
        cmocka_unit_test(values_are_alternatives_and_filters_combine),
        cmocka_unit_test(a_mistake_gets_the_nearest_name),
        cmocka_unit_test(cpp_functions_answer_to_their_short_names),
        cmocka_unit_test(every_row_narrows_a_query_to_its_own_samples),
        cmocka_unit_test(a_query_reads_back_from_its_command),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
