/* Finding, merging and reporting on rank files. */
#include "tests/support/test.h"

#include "common/clock.h"
#include "common/experiment/file.h"
#include "tests/support/synthetic.h"
#include "ui/experiment_files.h"
#include "ui/open.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/stat.h>

static int enter_folder(void **folder) {
    *folder = g_dir_make_tmp("ptu-test-XXXXXX", nullptr);
    return g_chdir(*folder);
}

static int leave_folder(void **folder) {
    g_autofree char *path = *folder;
    g_autoptr(GDir) files = g_dir_open(".", 0, nullptr);
    for (const char *name; (name = g_dir_read_name(files));)
        g_remove(name);
    return g_chdir("/") || g_rmdir(path);
}

/* Takes the experiment. The job begins, and its file is dated, `job` seconds after 1970. */
static void write_file(Experiment *experiment, const char *path, unsigned job, int rank) {
    Run *run = &experiment->runs.at[1];
    run->group = job;
    run->rank = rank;
    run->start_unix_ns += job * SECOND_NS;
    int fd = open(path, O_CREAT | O_WRONLY | O_TRUNC, 0600);
    ExperimentWriter *writer = experiment_writer_new(experiment, fd, path);
    assert_true(experiment_writer_flush(writer, nullptr));
    experiment_writer_free(writer);
    experiment_free(experiment);
    utimensat(AT_FDCWD, path, (struct timespec[]){{job, 0}, {job, 0}}, 0);
}

/* Rank R solves for 10 (R + 1) ms, and begins R ms before the last; only rank 0 prints. */
static void write_job(const char *stem, unsigned job, int ranks) {
    for (int rank = 0; rank < ranks; rank++) {
        Experiment *experiment = synthetic_new();
        experiment->runs.at[1].start_unix_ns = (ranks - 1 - rank) * MILLISECOND_NS;
        synthetic_samples(experiment, 10 * (rank + 1), "main;solve", .thread = 1);
        synthetic_samples(experiment, rank ? 0 : 6, "main;print", .thread = 1);
        g_autofree char *path = g_strdup_printf("%s.rank%d.ptu", stem, rank);
        write_file(experiment, path, job, rank);
    }
}

static Profile *open_named(const char *names) {
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    Profile *profile = open_profile(list, nullptr);
    assert_non_null(profile);
    return profile;
}

static void assert_ranks(const char *names, const char *expected) {
    g_autoptr(Profile) profile = open_named(names);
    assert_report(profile, "hotspots --by rank --sort rank", "rank self_samples", expected);
}

TEST(any_name_of_a_job_opens_each_of_its_ranks_once) {
    write_job("app", 10, 4);
    write_job("app", 20, 3);
    write_job("other", 5, 1);
    const char *ranks = "0 | 16\n1 | 20\n2 | 30\n";
    assert_ranks("", ranks);
    assert_ranks("app.rank1.ptu", ranks);
    assert_ranks("app.ptu", ranks);
    assert_ranks("app.rank0.ptu ./app.rank2.ptu app.ptu", ranks);
    assert_ranks("app.rank3.ptu", "3 | 40\n");
    g_auto(GStrv) newest = newest_experiments(2, nullptr);
    assert_string_equal(newest[0], "other.rank0.ptu");
    assert_true(g_str_has_prefix(newest[1], "app.rank"));
}

TEST(costs_spread_over_ranks_on_one_clock) {
    write_job("app", 10, 3);
    g_autoptr(Profile) profile = open_named("");
    assert_report(profile, "hotspots --top 2",
                  "function min_seconds mean_seconds max_seconds max_rank",
                  "solve | 0.01 | 0.02 | 0.03 | 2\nprint | 0 | 0.002 | 0.006 | 0\n");
    assert_report(profile, "hotspots --rank 0-1 --top 1", "mean_seconds max_rank", "0.015 | 1\n");
    assert_report(profile, "hotspots --by rank --time :0.002", "rank self_samples",
                  "2 | 2\n1 | 1\n");
    g_autofree char *summary = report_golden(profile, "summary", "name value");
    assert_non_null(strstr(summary, "\nwall_seconds | 0.03\ncpu_seconds | 0.066\n"));
    assert_non_null(strstr(summary, "\nmin_rank_seconds | 0.016\nmean_rank_seconds | 0.022\n"));
}

TEST(missing_ranks_are_noted) {
    write_job("app", 10, 4);
    g_remove("app.rank1.ptu");
    g_file_set_contents("app.rank2.ptu", "", 0, nullptr);
    g_autoptr(Profile) profile = open_named("app.ptu");
    g_autoptr(Table) table = synthetic_report(profile, "summary", nullptr);
    assert_true(g_ptr_array_find_with_equal_func(table->notes, "Of ranks 0 to 3, only 2 are here.",
                                                 g_str_equal, nullptr));
    assert_true(g_ptr_array_find_with_equal_func(
        table->notes, "app.rank2.ptu cannot be read, and is left out.", g_str_equal, nullptr));
}

TEST(separate_runs_follow_each_other_and_multiplexed_counts_are_scaled) {
    for (unsigned i = 1; i <= 2; i++) {
        Experiment *experiment = synthetic_new();
        Event faults = {experiment_add_string(experiment, "faults"), EVENT_COUNT, 250000 * i};
        synthetic_samples(experiment, 10, "main", .thread = 1);
        synthetic_samples(experiment, 1, "main", .event = experiment_add_event(experiment, faults),
                          .weight = 100, .time_ns = 1);
        write_file(experiment, i == 1 ? "a.ptu" : "b.ptu", 9000 * i, NO_RANK);
    }
    g_autoptr(Profile) profile = open_named("a.ptu b.ptu");
    assert_int_equal(profile->wall_ns, 20 * MILLISECOND_NS);
    assert_report(profile, "hotspots", "self_samples self_faults", "20 | 600\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(any_name_of_a_job_opens_each_of_its_ranks_once,
                                        enter_folder, leave_folder),
        cmocka_unit_test_setup_teardown(costs_spread_over_ranks_on_one_clock, enter_folder,
                                        leave_folder),
        cmocka_unit_test_setup_teardown(missing_ranks_are_noted, enter_folder, leave_folder),
        cmocka_unit_test_setup_teardown(
            separate_runs_follow_each_other_and_multiplexed_counts_are_scaled, enter_folder,
            leave_folder),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
