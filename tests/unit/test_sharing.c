#include "analyzer/data/layout.h"
#include "common/clock.h"
#include "tests/support/synthetic.h"
#include "tests/support/test.h"

enum { LINE = 0x4000, READ = SAMPLE_READ, WRITE = SAMPLE_WRITE };
constexpr uint64_t MS = MILLISECOND_NS;
#define VERDICT "verdict object threads evidence"

static Experiment *experiment_with_addresses(void) {
    Experiment *experiment = synthetic_new();
    experiment->runs.at[1].measured |= MEASURED_ADDRESSES;
    return experiment;
}

static Id scalar(Experiment *experiment, uint64_t size) {
    return experiment_add_type(experiment, (Type){.size = size});
}

static Id array(Experiment *experiment, Id element, uint64_t count, bool fortran) {
    uint64_t size = count * experiment->types.at[element].size;
    return experiment_add_type(experiment,
                               (Type){0, size, TYPE_ARRAY, fortran, element, count, fortran});
}

/* Of 8-byte fields. */
static Id structure(Experiment *experiment, const char *fields) {
    g_auto(GStrv) names = g_strsplit(fields, " ", 0);
    Id word = scalar(experiment, 8);
    Id type = experiment_add_type(experiment,
                                  (Type){.size = 8 * g_strv_length(names), .kind = TYPE_STRUCT});
    for (size_t i = 0; names[i]; i++)
        experiment_add_member(
            experiment,
            (Member){type, experiment_add_string(experiment, names[i]), 8 * i, 8, word});
    return type;
}

static Id global(Experiment *experiment, const char *name, Id type) {
    uint64_t size = experiment->types.at[type].size;
    Id variable = experiment_add_variable(
        experiment, (Variable){0, LINE, size, experiment_add_string(experiment, name), type});
    return experiment_add_object(experiment,
                                 (Object){1, OBJECT_GLOBAL, LINE, size, .variable = variable});
}

/* Each thread has its own CPU, and its samples come a little after those of the thread before. */
static void touch(Experiment *experiment, Id object, Id thread, unsigned offset, uint8_t flags,
                  unsigned from_ms, unsigned count) {
    synthetic_samples(experiment, count, thread == 2 ? "main;left:5" : "main;right:9",
                      .thread = thread, .cpu = thread, .object = object, .address = LINE + offset,
                      .size = 8, .flags = flags, .time_ns = from_ms * MS + thread * MS / 10);
}

/* Thread 2 writes offset 0 and thread 3 reads offset 8, `run` accesses at a time. */
static void watch(Experiment *experiment, Id object, unsigned windows, unsigned run) {
    synthetic_thread(experiment, 3);
    for (unsigned window = 1; window <= windows; window++)
        for (unsigned i = 0; i < 64; i++) {
            unsigned side = i / run % 2;
            experiment_add_watch_hit(experiment, (WatchHit){window * MS + i * 5000, window * MS,
                                                            LINE + 8 * side, 2 + side, object, 0,
                                                            side, 8, side ? READ : WRITE, true});
        }
}

static void assert_verdicts(Experiment *experiment, const char *expected) {
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_report(profile, "sharing", VERDICT, expected);
}

static Experiment *pair_on_tally(unsigned offset, uint8_t flags, unsigned second_from_ms) {
    Experiment *experiment = experiment_with_addresses();
    Id tally = global(experiment, "tally", structure(experiment, "hits misses"));
    touch(experiment, tally, 2, 0, flags, 0, 100);
    touch(experiment, tally, 3, offset, READ, second_from_ms, 100);
    return experiment;
}

TEST(verdicts_from_samples) {
    assert_verdicts(pair_on_tally(8, WRITE, 0), "false | tally.hits, tally.misses | 2 | sampled\n");
    assert_verdicts(pair_on_tally(0, WRITE, 0), "true | tally.hits | 2 | sampled\n");
    assert_verdicts(pair_on_tally(8, READ, 0), "");
    assert_verdicts(pair_on_tally(8, WRITE, 100), "");
}

TEST(neither_turns_nor_one_cpu_nor_a_cold_line) {
    Experiment *experiment = experiment_with_addresses();
    for (unsigned turn = 0; turn < 200; turn++)
        touch(experiment, 0, 2 + turn % 2, turn % 2 * 8, WRITE, 3 * turn, 3);
    assert_verdicts(experiment, "");

    experiment = pair_on_tally(8, WRITE, 0);
    FOR_EACH_RECORD (sample, experiment->samples)
        sample->cpu = 0;
    assert_verdicts(experiment, "");

    experiment = pair_on_tally(8, WRITE, 0);
    synthetic_samples(experiment, 50000, "main;other");
    assert_verdicts(experiment, "");
}

TEST(phases_that_read_what_one_thread_wrote_before) {
    Experiment *experiment = experiment_with_addresses();
    for (unsigned from_ms = 0; from_ms < 400; from_ms += 10) {
        touch(experiment, 0, 2, 0, WRITE, from_ms, 5);
        touch(experiment, 0, 3, 0, READ, from_ms + 4, 6);
        touch(experiment, 0, 2, 0, READ, from_ms + 5, 5);
    }
    assert_verdicts(experiment, "");
}

TEST(watchpoints_reveal_a_side_and_refute_samples) {
    Experiment *experiment = experiment_with_addresses();
    Id tally = global(experiment, "tally", structure(experiment, "hits misses"));
    touch(experiment, tally, 2, 0, WRITE, 0, 100);
    watch(experiment, tally, 1, 1);
    assert_verdicts(experiment, "false | tally.hits, tally.misses | 2 | watched\n");

    experiment = pair_on_tally(8, WRITE, 0);
    watch(experiment, 1, 5, 32);
    assert_verdicts(experiment, "");
}

/* No sample is on the line. Of 100 in the loop that writes it, 60 have `flags`. */
static Experiment *written_by_loop(uint8_t flags, unsigned windows) {
    Experiment *experiment = experiment_with_addresses();
    Id tally = global(experiment, "tally", structure(experiment, "hits misses"));
    watch(experiment, tally, windows, 1);
    Id store = experiment_add_loop_store(experiment, (LoopStore){LINE, 2, tally, .size = 8});
    synthetic_samples(experiment, 40, "main;left:5", .thread = 2, .loop_store = store);
    synthetic_samples(experiment, 60, "main;left:5", .thread = 2, .loop_store = store,
                      .flags = flags);
    synthetic_samples(experiment, 100, "main;right:9", .thread = 3);
    return experiment;
}

TEST(a_line_is_no_colder_than_the_loop_that_writes_it) {
    const char *columns = "verdict object percent queued_percent";
    const char *row = "false | tally.hits, tally.misses | 0 | 30\n";
    g_autoptr(Profile) queued = profile_new(written_by_loop(SAMPLE_QUEUED, 1));
    assert_report(queued, "sharing", columns, row);
    assert_report(queued, "sharing --variable tally.hits", columns, row);
    assert_report(queued, "sharing --cacheline 0x4008 --function left", columns, row);
    assert_report(queued, "sharing --cacheline 0x4040", columns, "");
    assert_report(queued, "sharing --function right", columns, "");
    assert_report(queued, "findings", "kind percent", "false-sharing | 0\n");
    g_autofree char *evidence = report_golden(queued, "findings", "evidence");
    assert_non_null(strstr(evidence, "up to 30.0% more"));

    g_autoptr(Profile) visited = profile_new(written_by_loop(0, 1));
    assert_report(visited, "sharing", columns, "false | tally.hits, tally.misses | 0 | 0\n");
    assert_report(visited, "findings", "kind", "");

    assert_verdicts(written_by_loop(SAMPLE_QUEUED, 0), "");
    Experiment *cold = written_by_loop(SAMPLE_QUEUED, 1);
    synthetic_samples(cold, 50000, "main;other");
    assert_verdicts(cold, "");
}

/* Once thread 2's watchpoint on its own word runs out, only its rare reads of the other hit. */
TEST(a_rare_read_is_not_made_usual_by_the_limit_on_hits) {
    Experiment *experiment = experiment_with_addresses();
    Id tally = global(experiment, "tally", structure(experiment, "hits misses"));
    touch(experiment, tally, 2, 0, WRITE, 0, 100);
    touch(experiment, tally, 3, 8, WRITE, 0, 100);
    for (unsigned i = 0; i < 64; i++) {
        unsigned side = i % 2, glances = !side && i >= 32;
        experiment_add_watch_hit(
            experiment, (WatchHit){MS + i * 5000, MS, LINE + 8 * (side | glances), 2 + side, tally,
                                   0, side, 8, glances ? READ : WRITE, true});
    }
    assert_verdicts(experiment, "false | tally.hits, tally.misses | 2 | watched\n");
}

TEST(hitm_is_evidence_and_brings_latency) {
    Experiment *experiment = pair_on_tally(8, READ, 0);
    Id loads = experiment_add_event(experiment, (Event){.type = EVENT_MEMORY});
    for (Id thread = 2; thread <= 3; thread++)
        synthetic_samples(experiment, 10, "left", .thread = thread, .cpu = thread, .event = loads,
                          .object = 1, .address = LINE + 8 * (thread - 2),
                          .flags = READ | SAMPLE_HITM, .time_ns = MS, .latency = 100 * thread,
                          .level = thread == 2 ? LEVEL_L3 : LEVEL_REMOTE_CACHE);
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_report(profile, "sharing", VERDICT, "false | tally.hits, tally.misses | 2 | hitm\n");
    assert_report(profile, "memory", "avg_latency total_latency llc_misses", "250 | 5000 | 10\n");
}

static Experiment *two_processes(uint64_t inode) {
    Experiment *experiment = experiment_with_addresses();
    Id child = experiment_add_process(experiment, (Process){.run = 1, .pid = 200});
    synthetic_thread(experiment, 3);
    experiment->threads.at[3].process = child;
    for (Id side = 0; side < 2; side++) {
        Object mapping = {1 + side, OBJECT_MAPPING, LINE + (inode ? 4096 * side : 0), 4096,
                          .inode = inode};
        touch(experiment, experiment_add_object(experiment, mapping), 2 + side,
              mapping.address - LINE + 8 * side, WRITE, 0, 100);
    }
    return experiment;
}

TEST(processes_share_only_shared_mappings) {
    assert_verdicts(two_processes(0), "");
    assert_verdicts(two_processes(77), "false | shared memory used in left | 2 | sampled\n");
}

static Experiment *one_block(unsigned lifetimes) {
    Experiment *experiment = experiment_with_addresses();
    Object block = {1, OBJECT_HEAP, LINE, 64, .stack = synthetic_stack(experiment, "main;make:12")};
    Id object = experiment_add_object(experiment, block);
    for (unsigned i = 0; i < lifetimes; i++)
        experiment_add_lifetime(experiment, (Lifetime){object, .start_ns = i * MS / 20});
    touch(experiment, object, 2, 0, WRITE, 0, 100);
    touch(experiment, object, 3, 8, WRITE, 0, 100);
    return experiment;
}

TEST(memory_that_is_freed_and_reused_is_not_shared) {
    assert_verdicts(one_block(1), "false | make (app.c:12) | 2 | sampled\n");
    assert_verdicts(one_block(2000), "");
}

static Experiment *block_beside_unnamed(unsigned offset, unsigned count) {
    Experiment *experiment = one_block(1);
    Id rest = experiment_add_object(experiment, (Object){1, OBJECT_MAPPING, LINE, .size = 4096});
    touch(experiment, rest, 2, offset, WRITE, 100, count);
    touch(experiment, rest, 3, offset + 8, WRITE, 100, count);
    return experiment;
}

TEST(a_few_unnamed_touches_of_a_blocks_bytes_do_not_name_the_line) {
    const char *both = "false | make (app.c:12), heap or mmap memory used in left | 2 | sampled\n";
    assert_verdicts(block_beside_unnamed(0, 10), "false | make (app.c:12) | 2 | sampled\n");
    assert_verdicts(block_beside_unnamed(0, 50), both);
    assert_verdicts(block_beside_unnamed(16, 10), both);
}

static Experiment *small_block_and_unnamed(unsigned offset) {
    Experiment *experiment = experiment_with_addresses();
    Object block = {1, OBJECT_HEAP, LINE, 16, .stack = synthetic_stack(experiment, "main;make:12")};
    Id rest = experiment_add_object(experiment, (Object){1, OBJECT_MAPPING, LINE, .size = 4096});
    touch(experiment, experiment_add_object(experiment, block), 2, 0, WRITE, 0, 100);
    touch(experiment, rest, 3, offset, WRITE, 0, 100);
    return experiment;
}

TEST(unnamed_memory_beside_a_block_is_a_neighbour_but_within_it_is_reuse) {
    assert_verdicts(small_block_and_unnamed(16),
                    "false | make (app.c:12), heap or mmap memory used in left | 2 | sampled\n");
    assert_verdicts(small_block_and_unnamed(8), "");
}

TEST(expansion_and_filters) {
    g_autoptr(Profile) profile = profile_new(pair_on_tally(8, WRITE, 0));
    const char *rows =
        "1 | tally.hits | 0 | - | - | 0 | 100\n2 | tally.hits | 0 | 2 | - | 0 | 100\n"
        "3 | tally.hits | 0 | 2 | 5 | 0 | 100\n";
    g_autofree char *expected =
        g_strconcat("0 | tally.hits | - | - | - | 0 | 100\n", rows, nullptr);
    assert_report(profile, "memory --by cacheline --expand --function left",
                  "depth object offset thread line reads writes", expected);
    assert_report(profile, "sharing --function left", "verdict percent", "false | 100\n");
    assert_report(profile, "sharing --time 0.2:", "verdict", "");
    assert_report(profile, "hotspots --variable tally.misses --top 1", "function self_samples",
                  "right | 100\n");
    assert_report(profile, "memory --cacheline 0x403f", "variable samples threads avg_latency",
                  "tally | 200 | 2 | -\n");
    assert_report(profile, "memory --by function --min-threads 2", "function", "");
    assert_report(profile, "memory --variable taly", "",
                  "error: no sample touched a variable 'taly'; did you mean 'tally'?");
}

TEST(fortran_subscripts_run_the_other_way) {
    Experiment *experiment = experiment_with_addresses();
    Id a = global(experiment, "a",
                  array(experiment, array(experiment, scalar(experiment, 8), 2, true), 3, true));
    touch(experiment, a, 2, 8, WRITE, 0, 100);
    touch(experiment, a, 3, 32, WRITE, 0, 100);
    assert_verdicts(experiment, "false | a(2,1), a(1,3) | 2 | sampled\n");
}

static void assert_advice(unsigned elements_each, const char *words) {
    Experiment *experiment = experiment_with_addresses();
    Id sums = global(experiment, "sums", array(experiment, scalar(experiment, 8), 64, false));
    for (unsigned i = 0; i < 2 * elements_each; i++)
        touch(experiment, sums, 2 + i / elements_each, 8 * i, WRITE, 100 * (i % elements_each),
              100);
    g_autoptr(Profile) profile = profile_new(experiment);
    g_autofree char *advice = report_golden(profile, "sharing", "advice");
    assert_non_null(strstr(advice, words));
}

TEST(the_fix_fits_how_an_array_is_shared_out) {
    assert_advice(1, "pad it from 8 to 64 bytes");
    assert_advice(4, "multiples of 8 elements");
}

TEST(arrays_of_structures_fold) {
    Experiment *experiment = experiment_with_addresses();
    Id bodies = global(experiment, "bodies",
                       array(experiment, structure(experiment, "x y mass tag"), 1000, false));
    for (unsigned i = 0; i < 10; i++)
        touch(experiment, bodies, 2, 3200 * i + 16, READ, 2 * i, 2);
    synthetic_samples(experiment, 1, "main", .object = bodies, .address = LINE, .size = 16,
                      .flags = WRITE);
    experiment_add_first_touch(experiment, (FirstTouch){.pages = 8, .thread = 1, .object = bodies});
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_report(profile, "memory --by field", "field offset samples cachelines",
                  "bodies[].mass | 16 | 20 | 10\nbodies[].x to bodies[].y | 0 | 1 | "
                  "1\nbodies[].tag | 24 | 0 | 0\n");
    assert_report(profile, "memory --variable bodies[100]", "samples", "2\n");
    assert_report(profile, "memory --by page --top 1", "page samples cachelines",
                  "0x4000 | 5 | 2\n");

    g_autoptr(Query) query = query_new(nullptr);
    g_autoptr(Selection) selection = selection_new(profile, query, nullptr);
    g_autoptr(GPtrArray) uses = first_touch_uses_new(selection);
    const FirstTouchUse *use = uses->pdata[0];
    assert_true(use->thread == 1 && use->thread_pages == 8 && use->foreign_samples == 20);
}

static uint64_t any_number(GRand *random) {
    uint64_t small = g_rand_int_range(random, 0, 70);
    return g_rand_int_range(random, 0, 8) ? small : -small;
}

TEST(senseless_types_and_objects_do_no_harm) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
#define UP_TO(limit) ((Id)g_rand_int_range(random, 0, (limit) + 1))
    for (unsigned round = 0; round < 300; round++) {
        Experiment *experiment = experiment_with_addresses();
        for (Id id = 0; id < 6; id++)
            experiment_add_type(experiment,
                                (Type){0, any_number(random), UP_TO(TYPE_KIND_COUNT - 1), UP_TO(1),
                                       UP_TO(id), any_number(random), any_number(random)});
        for (unsigned i = 0; i < 12; i++)
            experiment_add_member(experiment,
                                  (Member){1 + i / 2, UP_TO(2), any_number(random),
                                           any_number(random), UP_TO(experiment->types.count - 1)});
        Id object = global(experiment, "g", UP_TO(experiment->types.count - 1));
        experiment->objects.at[object].address += any_number(random);
        touch(experiment, object, 2, UP_TO(63), WRITE, 0, 20);
        touch(experiment, object, 3, UP_TO(63), WRITE, 0, 20);
        g_autoptr(Profile) profile = profile_new(experiment);
        assert_report(profile, "memory", "samples", "40\n");
        g_free(report_golden(profile, "memory --by field", "field"));
        g_free(report_golden(profile, "sharing --expand", "object"));
    }
}

TEST(a_finding_counts_only_what_the_filters_keep) {
    Experiment *experiment = pair_on_tally(8, WRITE, 0);
    synthetic_samples(experiment, 100, "main;other", .thread = 2);
    g_autoptr(Profile) profile = profile_new(experiment);
    assert_report(profile, "findings --thread 2 --top 1", "kind percent", "false-sharing | 50\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(verdicts_from_samples),
        cmocka_unit_test(neither_turns_nor_one_cpu_nor_a_cold_line),
        cmocka_unit_test(phases_that_read_what_one_thread_wrote_before),
        cmocka_unit_test(watchpoints_reveal_a_side_and_refute_samples),
        cmocka_unit_test(a_line_is_no_colder_than_the_loop_that_writes_it),
        cmocka_unit_test(a_rare_read_is_not_made_usual_by_the_limit_on_hits),
        cmocka_unit_test(hitm_is_evidence_and_brings_latency),
        cmocka_unit_test(processes_share_only_shared_mappings),
        cmocka_unit_test(memory_that_is_freed_and_reused_is_not_shared),
        cmocka_unit_test(a_few_unnamed_touches_of_a_blocks_bytes_do_not_name_the_line),
        cmocka_unit_test(unnamed_memory_beside_a_block_is_a_neighbour_but_within_it_is_reuse),
        cmocka_unit_test(expansion_and_filters),
        cmocka_unit_test(fortran_subscripts_run_the_other_way),
        cmocka_unit_test(the_fix_fits_how_an_array_is_shared_out),
        cmocka_unit_test(arrays_of_structures_fold),
        cmocka_unit_test(senseless_types_and_objects_do_no_harm),
        cmocka_unit_test(a_finding_counts_only_what_the_filters_keep),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
