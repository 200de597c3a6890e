/* The set-up of hardware events, on mock sysfs trees. */
#include <ftw.h>
#include <stdio.h>

#include "collector/source/perf_plan.h"
#include "tests/support/test.h"

typedef struct {
    char *root;
    GArray *plans;
} Mock;

static int set_up(void **state) {
    Mock *mock = *state = g_new(Mock, 1);
    *mock = (Mock){g_dir_make_tmp(nullptr, nullptr), event_plans_new()};
    return 0;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

static int tear_down(void **state) {
    Mock *mock = *state;
    nftw(mock->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    g_array_unref(mock->plans);
    g_free(mock->root);
    g_free(mock);
    return 0;
}

static void put(const Mock *mock, const char *pmu, const char *file, const char *text) {
    g_autofree char *path = g_build_filename(mock->root, pmu, file, nullptr),
                    *folder = g_path_get_dirname(path);
    g_autofree char *line = g_strconcat(text, "\n", nullptr);
    g_mkdir_with_parents(folder, 0700);
    assert_true(g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_NONE, 0600, nullptr));
}

static void put_intel(const Mock *mock, const char *pmu, const char *type, const char *loads) {
    put(mock, pmu, "type", type);
    put(mock, pmu, "format/event", "config:0-7");
    put(mock, pmu, "format/umask", "config:8-15");
    put(mock, pmu, "format/inv", "config:23");
    put(mock, pmu, "format/ldlat", "config1:0-15");
    put(mock, pmu, "events/mem-loads", loads);
    put(mock, pmu, "events/mem-stores", "event=0xd0,umask=0x82");
}

static void put_hybrid(const Mock *mock) {
    put_intel(mock, "cpu_core", "4", "event=0xcd,umask=0x1,ldlat=3");
    put(mock, "cpu_core", "events/mem-loads-aux", "event=0x03,umask=0x82");
    put(mock, "cpu_core", "cpus", "0-3,8");
    put_intel(mock, "cpu_atom", "10", "event=0xd0,umask=0x5,ldlat=3");
    put(mock, "cpu_atom", "cpus", "16-23");
}

/* A plan as an ordinary user's run would open it. */
static const EventPlan *completed(const Mock *mock, unsigned index) {
    assert_true(index < mock->plans->len);
    EventPlan *plan = &g_array_index(mock->plans, EventPlan, index);
    event_plan_complete(plan, (PerfAbilities){}, 100);
    return plan;
}

TEST(pebs_samples_loads_and_stores_without_stacks) {
    Mock *mock = *state;
    put_intel(mock, "cpu", "4", "event=0xcd,umask=0x1,ldlat=3");
    event_plans_add_precise_memory(mock->plans, mock->root);
    const EventPlan *loads = completed(mock, 0), *stores = completed(mock, 1);
    assert_int_equal(loads->attr.config, 0x1cd);
    assert_int_equal(loads->attr.config1, 30);
    assert_int_equal(stores->attr.config, 0x82d0);
    assert_true(loads->attr.precise_ip >= 2 && loads->attr.exclude_kernel && !loads->has_leader);
    assert_true(loads->attr.sample_type & PERF_SAMPLE_DATA_SRC);
    assert_false(loads->attr.sample_type & (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT_STRUCT));
}

TEST(hybrid_cores_get_their_own_events_and_leader) {
    Mock *mock = *state;
    put_hybrid(mock);
    event_plans_add_precise_memory(mock->plans, mock->root);
    const EventPlan *core = completed(mock, 0), *atom = completed(mock, 2);
    assert_true(core->has_leader && !atom->has_leader);
    assert_int_equal(core->leader.config, 0x8203);
    assert_int_equal(core->leader.clockid, core->attr.clockid); /* or the group is refused */
    assert_int_equal(atom->attr.type, 10);
    assert_int_equal(atom->attr.config, 0x5d0);
    assert_true(CPU_COUNT(&core->cpus) == 5 && CPU_ISSET(8, &core->cpus) &&
                CPU_ISSET(16, &atom->cpus));
}

TEST(generic_events_name_each_hybrid_pmu) {
    Mock *mock = *state;
    put_hybrid(mock);
    assert_true(
        event_plans_add(mock->plans, mock->root, "Instructions, faults,instructions", nullptr));
    assert_int_equal(mock->plans->len, 3);
    assert_int_equal(completed(mock, 0)->attr.config,
                     UINT64_C(4) << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_int_equal(completed(mock, 1)->attr.config,
                     UINT64_C(10) << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_string_equal(completed(mock, 2)->name, "page-faults");
}

TEST(ibs_is_filtered_in_software) {
    Mock *mock = *state;
    put(mock, "ibs_op", "type", "11");
    put(mock, "ibs_op", "format/swfilt", "config2:0");
    event_plans_add_precise_memory(mock->plans, mock->root);
    const EventPlan *ibs = completed(mock, 0);
    assert_true(ibs->attr.type == 11 && ibs->attr.config2 == 1 && ibs->any_operation);
    assert_true(!ibs->attr.freq && ibs->attr.sample_period % 16 == 0 &&
                ibs->attr.sample_period >= 0x90);
    assert_true(ibs->attr.exclude_kernel && !ibs->attr.exclude_guest && !ibs->attr.exclude_hv);
}

TEST(terms_spread_over_split_fields) {
    Mock *mock = *state;
    put(mock, "cpu", "type", "4");
    put(mock, "cpu", "format/event", "config:0-7,32-35");
    put(mock, "cpu", "format/edge", "config:18");
    put(mock, "cpu", "events/retired", "event=0xc0");
    assert_true(
        event_plans_add(mock->plans, mock->root, "cpu/event=0x1c2,edge/,retired,r1a8", nullptr));
    assert_int_equal(completed(mock, 0)->attr.config, 0x1000400c2);
    assert_int_equal(completed(mock, 1)->attr.config, 0xc0);
    assert_int_equal(completed(mock, 2)->attr.config, 0x1a8);
}

TEST(libpfm_names_are_encoded) {
    Mock *mock = *state;
    g_setenv("LIBPFM_FORCE_PMU", "skl", true);
    assert_true(event_plans_add(mock->plans, mock->root, "MEM_LOAD_RETIRED:L3_MISS", nullptr));
    g_unsetenv("LIBPFM_FORCE_PMU");
    assert_int_equal(completed(mock, 0)->attr.config & 0xffff, 0x20d1);
}

TEST(mistakes_are_named) {
    Mock *mock = *state;
    put_intel(mock, "cpu", "4", "event=0xcd");
    static const char *const cases[][2] = {
        {"cpu/event=0x100/", "does not fit"},
        {"cpu/evnt=1/", "`evnt=1`"},
        {"gpu/x/", "no PMU named gpu"},
        {"cycels", "no event `cycels`"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = nullptr;
        assert_false(event_plans_add(mock->plans, mock->root, cases[i][0], &error));
        assert_non_null(strstr(error->message, cases[i][1]));
    }
}

#define MOCKED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        MOCKED(pebs_samples_loads_and_stores_without_stacks),
        MOCKED(hybrid_cores_get_their_own_events_and_leader),
        MOCKED(generic_events_name_each_hybrid_pmu),
        MOCKED(ibs_is_filtered_in_software),
        MOCKED(terms_spread_over_split_fields),
        MOCKED(libpfm_names_are_encoded),
        MOCKED(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
