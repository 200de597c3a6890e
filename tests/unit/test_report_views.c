/* The views of costs, on experiments with known answers. */
#include "tests/support/test.h"

#include "analyzer/flame_chart.h"
#include "tests/support/synthetic.h"

#include <string.h>

static Profile *call_chain(void) {
    Experiment *experiment = synthetic_new();
    synthetic_samples(experiment, 30, "main;f1:10", .cpu = 0);
    synthetic_samples(experiment, 20, "main;f1:11;f2", .cpu = 1);
    synthetic_samples(experiment, 40, "main;f1:12;f3:20", .thread = 2, .cpu = 1);
    synthetic_samples(experiment, 10, "main;f1:12;f3:21>foo:30;libm.so.6!f4", .thread = 2);
    return profile_new(experiment);
}

TEST(hotspots_give_self_and_total_costs) {
    g_autoptr(Profile) profile = call_chain();
    assert_report(profile, "hotspots",
                  "function module self_samples total_samples self_seconds total_percent",
                  "f3 | app | 40 | 50 | 0.04 | 50\n"
                  "f1 | app | 30 | 100 | 0.03 | 100\n"
                  "f2 | app | 20 | 20 | 0.02 | 20\n"
                  "f4 | libm.so.6 | 10 | 10 | 0.01 | 10\n"
                  "main | app | 0 | 100 | 0 | 100\n"
                  "foo | app | 0 | 10 | 0 | 10\n");
}

TEST(hotspots_group_by_every_key) {
    g_autoptr(Profile) profile = call_chain();
    assert_report(profile, "hotspots --by module", "module self_samples total_samples",
                  "app | 90 | 100\nlibm.so.6 | 10 | 10\n");
    assert_report(profile, "hotspots --by line --sort total --top 3", "file line total_samples",
                  "/src/app.c | 1 | 100\n/src/app.c | 12 | 50\n/src/app.c | 20 | 40\n");
    assert_report(profile, "hotspots --by address --top 1", "function line self_samples",
                  "f3 | 20 | 40\n");
    assert_report(profile, "hotspots --by thread", "thread tid self_samples",
                  "1 | 100 | 50\n2 | 101 | 50\n");
    assert_report(profile, "hotspots --by process", "process self_samples", "100 | 100\n");
    assert_report(profile, "hotspots --by cpu", "cpu self_samples", "1 | 60\n0 | 40\n");
    assert_report(profile, "hotspots --by rank", "rank self_samples", "- | 100\n");
}

TEST(a_line_is_one_row_wherever_it_was_inlined) {
    Experiment *experiment = synthetic_new();
    synthetic_samples(experiment, 2, "a:3>get:9", .thread = 1);
    synthetic_samples(experiment, 3, "b:5>get:9", .thread = 1);
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_report(profile, "hotspots --by line --top 1", "function line self_samples",
                  "get | 9 | 5\n");
}

TEST(trees_come_in_display_order_and_keep_their_heaviest_rows) {
    g_autoptr(Profile) profile = call_chain();
    assert_report(profile, "tree", "depth function self_samples total_samples",
                  "0 | main | 0 | 100\n1 | f1 | 30 | 100\n2 | f3 | 40 | 50\n"
                  "3 | foo | 0 | 10\n4 | f4 | 10 | 10\n2 | f2 | 20 | 20\n");
    assert_report(profile, "tree --top 4", "function", "main\nf1\nf3\nf2\n");
    assert_report(profile, "tree --sort function", "function", "main\nf1\nf2\nf3\nfoo\nf4\n");
    assert_report(profile, "bottom-up --top 5", "depth function self_samples total_samples",
                  "0 | f3 | 40 | 50\n1 | f1 | 40 | 40\n2 | main | 40 | 40\n"
                  "0 | f1 | 30 | 100\n1 | main | 30 | 30\n");
    g_autoptr(Table) cut = synthetic_report(profile, "bottom-up --top 2", nullptr);
    g_autoptr(Table) whole = synthetic_report(profile, "bottom-up", nullptr);
    assert_int_equal(cut->row_count + cut->omitted, whole->row_count);
}

TEST(recursion_counts_once_a_sample) {
    Experiment *experiment = synthetic_new();
    synthetic_samples(experiment, 6, "main;even;odd;even;odd;even", .thread = 1);
    synthetic_samples(experiment, 4, "main;even;even;odd", .thread = 1);
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_report(profile, "hotspots", "function self_samples total_samples",
                  "even | 6 | 10\nodd | 4 | 10\nmain | 0 | 10\n");
    assert_report(profile, "callers even", "relation function total_samples",
                  "caller | main | 10\ncaller | odd | 6\ncaller | even | 4\nself | even | 10\n"
                  "callee | odd | 10\ncallee | even | 4\n");
    assert_report(profile, "callers even --top 1", "function", "main\neven\nodd\n");
}

TEST(truncated_stacks_and_openmp_bodies_are_marked) {
    Experiment *experiment = synthetic_new();
    synthetic_samples(experiment, 3, "?;deep", .thread = 1);
    synthetic_samples(experiment, 2, "main;lhs;lhs{20}", .flags = SAMPLE_COMPLETED);
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_report(profile, "tree", "function",
                  "[truncated]\ndeep\nmain\nlhs\nlhs [omp app.c:20]\n");
    assert_report(profile, "callers lhs", "relation function",
                  "caller | main\nself | lhs [omp app.c:20]\nself | lhs\n");
    g_autofree char *summary = report_golden(profile, "summary", "name value");
    assert_non_null(strstr(summary, "\ntruncated_stacks | 3\ncompleted_stacks | 2\n"));
}

static Id add_event(Experiment *experiment, const char *name, EventType type) {
    return experiment_add_event(
        experiment, (Event){.name = experiment_add_string(experiment, name), .type = type});
}

TEST(counted_events_get_columns_and_memory_events_do_not) {
    Experiment *experiment = synthetic_new();
    Id cycles = add_event(experiment, "cycles", EVENT_COUNT);
    Id instructions = add_event(experiment, "instructions", EVENT_COUNT);
    Id loads = add_event(experiment, "mem-loads", EVENT_MEMORY);
    synthetic_samples(experiment, 4, "main;a", .thread = 1);
    synthetic_samples(experiment, 3, "main;a", .event = cycles, .weight = 1000);
    synthetic_samples(experiment, 2, "main;a", .event = instructions, .weight = 1000);
    synthetic_samples(experiment, 6, "main;b", .event = instructions, .weight = 1000);
    synthetic_samples(experiment, 9, "c", .event = loads, .weight = 1);
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_report(profile, "hotspots",
                  "function self_samples self_cycles total_instructions self_cpi",
                  "a | 4 | 3000 | 2000 | 1.5\nmain | 0 | 0 | 8000 | -\nb | 0 | 0 | 6000 | 0\n");
    assert_report(profile, "hotspots --event instructions --top 2",
                  "function self_percent self_seconds", "b | 75 | 0\na | 25 | 0.004\n");
}

TEST(what_was_not_measured_is_null) {
    Experiment *experiment = synthetic_new();
    experiment->events.at[1].type = EVENT_COUNT;
    experiment->runs.at[1].measured = 0;
    synthetic_samples(experiment, 4, "a", .weight = 5);
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_report(profile, "hotspots", "self_seconds self_percent total_samples", "- | 100 | -\n");
    assert_report(profile, "hotspots --by cpu", "cpu self_samples", "- | 4\n");
    g_autofree char *summary = report_golden(profile, "summary", "name value");
    assert_non_null(strstr(summary, "\ncpu_seconds | -\nsampled_seconds | -\n"));
}

TEST(every_view_answers_for_an_empty_experiment) {
    Experiment *experiment = experiment_new();
    experiment_add_run(experiment, (Run){.rank = NO_RANK, .named = true});
    g_autoptr(Profile) profile = profile_new(experiment);
    for (unsigned i = 0; view_at(i); i++)
        for (int for_people = 0; for_people < 2 && !view_at(i)->takes_function; for_people++) {
            Query query = {.view = (char *)view_at(i)->name, .for_people = for_people};
            g_autoptr(Table) table = query_run(profile, &query, nullptr);
            assert_non_null(table);
        }
}

TEST(a_flame_chart_merges_neighbours_and_breaks_at_pauses) {
    Experiment *experiment = synthetic_new();
    synthetic_samples(experiment, 2, "main;a", .time_ns = 1000000);
    synthetic_samples(experiment, 3, "main;b", .time_ns = 3400000);
    synthetic_samples(experiment, 1, "main;b", .time_ns = 51000000);
    g_autoptr(Profile) profile = profile_new(experiment);
    g_autoptr(Selection) selection = selection_new(profile, &(Query){}, nullptr);
    g_autoptr(FlameChart) chart = flame_chart_new(selection);
    const GArray *calls = flame_chart_of_thread(chart, 1);
    g_autoptr(GString) text = g_string_new(nullptr);
    for (unsigned i = 0; i < calls->len; i++) {
        Call call = g_array_index(calls, Call, i);
        g_string_append_printf(text, "%s %g+%g, ", profile_function_name(profile, call.function),
                               call.start_ns / 1e6, call.length_ns / 1e6);
    }
    assert_string_equal(text->str, "main 0+5, a 0+2, b 2+3, main 50+1, b 50+1, ");
}

enum { RANDOM_FUNCTIONS = 5, RANDOM_STACKS = 60 };

/* Gives each stack as ";leaf;...;root;", with a letter for each function. */
static GPtrArray *add_random_stacks(Experiment *experiment, GRand *random) {
    GPtrArray *stacks = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < RANDOM_STACKS; i++) {
        g_autoptr(GString) frames = g_string_new(nullptr), names = g_string_new(";");
        for (int depth = g_rand_int_range(random, 1, 8); depth > 0; depth--) {
            char name = 'a' + g_rand_int_range(random, 0, RANDOM_FUNCTIONS);
            const char *joint = depth == 1 ? "" : g_rand_boolean(random) ? ";" : ">";
            g_string_append_printf(frames, "%c:%d%s", name, g_rand_int_range(random, 1, 3), joint);
            g_string_prepend(names, (char[]){';', name, '\0'});
        }
        synthetic_samples(experiment, 1, frames->str, .thread = 1);
        g_ptr_array_add(stacks, g_strdup(names->str));
    }
    return stacks;
}

static unsigned count_stacks(const GPtrArray *stacks, const char *start, const char *path,
                             const char *end) {
    g_autofree char *pattern = g_strconcat(start, path, end, nullptr);
    unsigned count = 0;
    for (unsigned i = 0; i < stacks->len; i++)
        count += g_pattern_match_simple(pattern, stacks->pdata[i]);
    return count;
}

static void check_against_stacks(const Profile *profile, const char *view,
                                 const GPtrArray *stacks) {
    g_autoptr(Table) table = synthetic_report(profile, view, nullptr);
    g_autoptr(GString) path = g_string_new(";");
    bool is_tree = !strcmp(view, "tree");
    unsigned self_sum = 0;
    for (size_t i = 0; i < table->row_count; i++) {
        const Row *row = table->rows[i];
        g_string_append_printf(g_string_truncate(path, 1 + 2 * row->depth), "%s;",
                               table_cell(table, row, "function").text);
        g_autofree char *upward = is_tree ? g_utf8_strreverse(path->str, -1) : g_strdup(path->str);
        uint64_t self = table_cell(table, row, "self_samples").number;
        assert_int_equal(self, count_stacks(stacks, "", upward, is_tree ? "" : "*"));
        assert_int_equal(
            table_cell(table, row, "total_samples").number,
            is_tree || !row->depth ? count_stacks(stacks, "*", upward, is_tree ? "" : "*") : self);
        self_sum += is_tree || !row->depth ? self : 0;
    }
    assert_int_equal(self_sum, RANDOM_STACKS);
}

TEST(costs_agree_with_counting_random_stacks_one_by_one) {
    for (guint32 seed = 0; seed < 30; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Experiment *experiment = synthetic_new();
        g_autoptr(GPtrArray) stacks = add_random_stacks(experiment, random);
        g_autoptr(Profile) profile = profile_new(experiment);
        check_against_stacks(profile, "hotspots", stacks);
        check_against_stacks(profile, "tree", stacks);
        check_against_stacks(profile, "bottom-up", stacks);
    }
}

TEST(a_very_deep_stack_needs_no_deep_recursion) {
    enum { DEPTH = 100000 };
    Experiment *experiment = synthetic_new();
    Id stack = synthetic_stack(experiment, "again");
    Id location = experiment->stacks.at[stack].location;
    for (int i = 1; i < DEPTH; i++)
        stack = experiment_add_stack(experiment, (Stack){stack, location});
    synthetic_samples(experiment, 1, nullptr, .stack = stack);
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_report(profile, "hotspots", "self_samples total_samples", "1 | 1\n");
    g_autoptr(Table) down = synthetic_report(profile, "tree", nullptr);
    g_autoptr(Table) up = synthetic_report(profile, "bottom-up", nullptr);
    assert_int_equal(down->rows[DEPTH - 1]->depth, DEPTH - 1);
    assert_int_equal(up->row_count, DEPTH);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hotspots_give_self_and_total_costs),
        cmocka_unit_test(hotspots_group_by_every_key),
        cmocka_unit_test(a_line_is_one_row_wherever_it_was_inlined),
        cmocka_unit_test(trees_come_in_display_order_and_keep_their_heaviest_rows),
        cmocka_unit_test(recursion_counts_once_a_sample),
        cmocka_unit_test(truncated_stacks_and_openmp_bodies_are_marked),
        cmocka_unit_test(counted_events_get_columns_and_memory_events_do_not),
        cmocka_unit_test(what_was_not_measured_is_null),
        cmocka_unit_test(every_view_answers_for_an_empty_experiment),
        cmocka_unit_test(a_flame_chart_merges_neighbours_and_breaks_at_pauses),
        cmocka_unit_test(costs_agree_with_counting_random_stacks_one_by_one),
        cmocka_unit_test(a_very_deep_stack_needs_no_deep_recursion),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
