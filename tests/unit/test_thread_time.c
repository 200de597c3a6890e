/* Thread states, reasons and the program's own function, on synthetic experiments. */
#include "analyzer/threads/code_clues.h"
#include "analyzer/threads/concurrency.h"
#include "analyzer/threads/timeline.h"
#include "analyzer/threads/totals.h"
#include "common/clock.h"
#include "tests/support/synthetic.h"
#include "tests/support/test.h"

constexpr uint64_t MS = MILLISECOND_NS;
#define STATES "thread work_seconds spin_seconds blocked_seconds preempted_seconds migrations"

static void add_slice(Experiment *experiment, Slice slice) {
    experiment_add_slice(experiment, slice);
    Run *run = &experiment->runs.at[1];
    run->measured |= MEASURED_SWITCHES;
    run->wall_ns = MAX(run->wall_ns, slice.start_ns + slice.length_ns);
}

static void add_wait(Experiment *experiment, Id thread, uint64_t from_ms, uint64_t ms,
                     const char *frames, BlockedCause cause) {
    synthetic_thread(experiment, thread);
    add_slice(experiment, (Slice){from_ms * MS, ms * MS, .thread = thread});
    experiment_add_wait(experiment,
                        (Wait){from_ms * MS, ms * MS, ms * MS, thread,
                               frames ? synthetic_stack(experiment, frames) : 0, cause});
}

/* Puts `bytes` at the leaf of `frames`, which is `offset` into them. */
static Id stack_in_code(Experiment *experiment, const char *frames, const char *bytes,
                        unsigned offset) {
    Id stack = synthetic_stack(experiment, frames), id = experiment->stacks.at[stack].location;
    Location leaf = experiment->locations.at[id];
    Code code = {leaf.module, leaf.address - offset, strlen(bytes),
                 location_outer_function(experiment, id),
                 .bytes = experiment_add_string(experiment, bytes)};
    experiment->locations.at[id].code = experiment_add_code(experiment, code);
    return stack;
}

/* Thread 1 runs for 100 ms, a fifth of it unsampled, and joins thread 2, which waits for a lock. */
static Profile *two_threads(void) {
    Experiment *experiment = synthetic_new();
    synthetic_samples(experiment, 80, "main;compute", .time_ns = MS);
    add_slice(experiment, (Slice){0, 100 * MS, 100 * MS, .thread = 1, .migrations = 2});
    add_wait(experiment, 1, 100, 100, "main:9;libc.so.6!pthread_join", BLOCKED_IN_FUTEX);
    add_wait(experiment, 2, 0, 120, "work:4;libc.so.6!pthread_mutex_lock", BLOCKED_IN_FUTEX);
    add_slice(experiment, (Slice){120 * MS, 30 * MS, 0, 30 * MS, .thread = 2});
    add_slice(experiment, (Slice){150 * MS, 50 * MS, 50 * MS, .thread = 2});
    synthetic_samples(experiment, 50, "work", .thread = 2, .time_ns = 151 * MS);
    return profile_new(experiment);
}

TEST(states_add_up_to_lifetimes) {
    g_autoptr(Profile) profile = two_threads();
    assert_report(profile, "threads", STATES,
                  "1 | 0.1 | 0 | 0.1 | 0 | 2\n2 | 0.05 | 0 | 0.12 | 0.03 | 0\n");
    assert_report(profile, "threads --by process", "process work_seconds", "100 | 0.15\n");
    assert_report(profile, "waits", "function line reason seconds",
                  "work | 4 | mutex | 0.12\nmain | 9 | join | 0.1\n");
}

TEST(filters_cut_waits) {
    g_autoptr(Profile) profile = two_threads();
    assert_report(profile, "waits --time 0.11:0.14", "function seconds",
                  "main | 0.03\nwork | 0.01\n");
    assert_report(profile, "waits --thread 1", "function", "main\n");
    assert_report(profile, "threads --function work", STATES, "2 | 0.05 | 0 | 0.12 | - | -\n");
}

TEST(the_timeline_has_a_span_for_each_state) {
    g_autoptr(Profile) profile = two_threads();
    assert_report(profile, "timeline --thread 2", "state function",
                  "blocked | work\npreempted | -\nwork | work\n");
}

TEST(concurrency_counts_working_threads) {
    g_autoptr(Profile) profile = two_threads();
    g_autoptr(Query) query = query_new(nullptr);
    g_autoptr(Selection) selection = selection_new(profile, query, nullptr);
    g_autoptr(GArray) histogram = concurrency_histogram(selection);
    assert_int_equal(histogram->len, 2);
    assert_in_range(g_array_index(histogram, double, 0), 49 * MS, 51 * MS);
    assert_in_range(g_array_index(histogram, double, 1), 149 * MS, 151 * MS);
}

TEST(what_was_not_measured_is_null) {
    Experiment *experiment = synthetic_new();
    synthetic_samples(experiment, 10, "main");
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_report(profile, "threads", STATES, "1 | 0.01 | 0 | - | - | -\n");
}

TEST(the_outermost_library_function_gives_the_reason) {
    Experiment *experiment = synthetic_new();
    add_wait(experiment, 1, 0, 5, "a;libc.so.6!pthread_cond_wait;libc.so.6!__lll_lock_wait",
             BLOCKED_IN_FUTEX);
    add_wait(experiment, 1, 5, 4, "b;libmpi.so.40!PMPI_Recv;libc.so.6!poll", BLOCKED_IN_IO);
    add_wait(experiment, 1, 9, 3, "c;libmpi.so.40!PMPI_Reduce;d;libc.so.6!read", BLOCKED_IN_IO);
    add_wait(experiment, 1, 12, 2, nullptr, BLOCKED_UNSEEN);
    add_wait(experiment, 2, 0, 1, "libc.so.6!start_thread;libopen-pal.so.40!progress",
             BLOCKED_IN_IO);
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_report(
        profile, "waits", "function reason",
        "a | condition\nb | MPI\nd | I/O\n[not placed] | unknown\nprogress | MPI helper\n");
}

TEST(only_the_loop_around_a_pause_spins) {
    /* 0: lock decl (%rdi); jne 6; ret; 6: pause; cmp %eax,(%rdi); jg 0; jmp 6 */
    static const char lock[] = "\xf0\xff\x0f\x75\x01\xc3\xf3\x90\x39\x07\x7f\xf4\xeb\xf8";
    static const struct {
        unsigned offset;
        bool spins;
    } leaves[] = {{0, false}, {3, false}, {5, false}, {6, true}, {8, true}, {10, true}, {12, true}};
    for (unsigned i = 0; i < G_N_ELEMENTS(leaves); i++) {
        g_autoptr(Experiment) experiment = synthetic_new();
        Id stack = stack_in_code(experiment, "take", lock, leaves[i].offset);
        assert_int_equal(location_spins(experiment, experiment->stacks.at[stack].location),
                         leaves[i].spins);
    }
}

TEST(unsampled_time_between_yields_is_spinning) {
    Experiment *experiment = synthetic_new();
    Id yield = stack_in_code(experiment, "idle;libc.so.6!sched_yield", "\x0f\x05\xc3", 2);
    for (uint64_t ms = 5; ms <= 100; ms += 5)
        synthetic_samples(experiment, 1, nullptr, .stack = yield, .time_ns = ms * MS);
    synthetic_samples(experiment, 100, "compute");
    add_slice(experiment, (Slice){0, 300 * MS, 300 * MS, .thread = 1});
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_report(profile, "threads", "work_seconds spin_seconds", "0.2 | 0.1\n");
}

static const char *own_function(const Profile *profile, Id stack) {
    Id site = own_code_site(own_code_of(profile), stack);
    return profile_function_name(profile, profile->experiment->sites.at[site].function);
}

TEST(own_code_is_neither_runtime_nor_installed) {
    Experiment *experiment = synthetic_new();
    Id inlined =
        synthetic_stack(experiment, "main;fill:3>std::vector<int>::resize:9;libc.so.6!malloc");
    Id installed = synthetic_stack(experiment, "main;libsolver.so!solve;libz.so!deflate");
    Id foreign =
        synthetic_stack(experiment, "libc.so.6!start_thread;libz.so!deflate;libc.so.6!read");
    FOR_EACH_RECORD (module, experiment->modules)
        if (module->program || strstr(experiment_text(experiment, module->path), "solver"))
            module->path = experiment_add_string(experiment, "/home/user/mine");
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_string_equal(own_function(profile, inlined), "fill");
    assert_string_equal(own_function(profile, installed), "solve");
    assert_string_equal(own_function(profile, foreign), "deflate");
}

static uint64_t wild_number(GRand *random) {
    uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    return g_rand_boolean(random) ? bits >> g_rand_int_range(random, 0, 64) : -(bits % 3);
}

TEST(any_numbers_in_a_file_are_survived) {
    static const char *const frames[] = {
        "main;libgomp.so.1!GOMP_parallel;main{3}",
        "libc.so.6!start_thread;libgomp.so.1!start;libgomp.so.1!wait",
        "libc.so.6!start_thread;libgomp.so.1!start:2;main{3}", "main"};
    static const char *const views[] = {"threads", "waits", "regions", "timeline", "summary"};
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 20; round++) {
        Experiment *experiment = synthetic_new();
        for (int i = 0; i < 12; i++) {
            Id thread = synthetic_thread(experiment, 1 + i % 3);
            Id stack = synthetic_stack(experiment, frames[g_rand_int_range(random, 0, 4)]);
            synthetic_samples(experiment, 2, nullptr, .stack = stack, .thread = thread,
                              .time_ns = wild_number(random), .weight = wild_number(random));
            add_slice(experiment,
                      (Slice){wild_number(random), wild_number(random), wild_number(random),
                              wild_number(random), .thread = thread});
            experiment_add_wait(experiment, (Wait){wild_number(random), wild_number(random),
                                                   wild_number(random), thread, stack, i % 4});
        }
        experiment->runs.at[1].wall_ns = wild_number(random);
        g_autoptr(Profile) profile = profile_new(experiment);
        for (unsigned i = 0; i < G_N_ELEMENTS(views); i++) {
            g_autoptr(Query) query = query_new(views[i]);
            query->for_people = round % 2;
            g_autoptr(Table) table = query_run(profile, query, nullptr);
            assert_non_null(table);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(states_add_up_to_lifetimes),
        cmocka_unit_test(filters_cut_waits),
        cmocka_unit_test(the_timeline_has_a_span_for_each_state),
        cmocka_unit_test(concurrency_counts_working_threads),
        cmocka_unit_test(what_was_not_measured_is_null),
        cmocka_unit_test(the_outermost_library_function_gives_the_reason),
        cmocka_unit_test(only_the_loop_around_a_pause_spins),
        cmocka_unit_test(unsampled_time_between_yields_is_spinning),
        cmocka_unit_test(own_code_is_neither_runtime_nor_installed),
        cmocka_unit_test(any_numbers_in_a_file_are_survived),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
