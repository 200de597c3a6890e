#include "collector/source/events.h"

#include <perfmon/pfmlib_perf_event.h>

#include "collector/source/machine.h"
#include "common/error.h"

enum {
    LOAD_LATENCY_CYCLES = 30, /* shorter loads hit the nearest caches */
    IBS_PERIOD = 0x40000,     /* cycles; a multiple of 16 */
};

#define HARDWARE(name, config) {name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config}
#define SOFTWARE(name, config) {name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config}
#define CACHE(name, cache, operation, result)                                \
    {name, PERF_TYPE_HW_CACHE,                                               \
     PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
         PERF_COUNT_HW_CACHE_RESULT_##result << 16}

static const struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} generic_events[] = {
    HARDWARE("cycles", CPU_CYCLES),
    HARDWARE("instructions", INSTRUCTIONS),
    HARDWARE("ref-cycles", REF_CPU_CYCLES),
    HARDWARE("branches", BRANCH_INSTRUCTIONS),
    HARDWARE("branch-misses", BRANCH_MISSES),
    HARDWARE("cache-references", CACHE_REFERENCES),
    HARDWARE("cache-misses", CACHE_MISSES),
    HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
    HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
    CACHE("L1-dcache-loads", L1D, READ, ACCESS),
    CACHE("L1-dcache-load-misses", L1D, READ, MISS),
    CACHE("L1-dcache-stores", L1D, WRITE, ACCESS),
    CACHE("L1-icache-load-misses", L1I, READ, MISS),
    CACHE("LLC-loads", LL, READ, ACCESS),
    CACHE("LLC-load-misses", LL, READ, MISS),
    CACHE("LLC-stores", LL, WRITE, ACCESS),
    CACHE("LLC-store-misses", LL, WRITE, MISS),
    CACHE("dTLB-loads", DTLB, READ, ACCESS),
    CACHE("dTLB-load-misses", DTLB, READ, MISS),
    CACHE("dTLB-store-misses", DTLB, WRITE, MISS),
    CACHE("iTLB-load-misses", ITLB, READ, MISS),
    SOFTWARE("page-faults", PAGE_FAULTS),
    SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
    SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
    SOFTWARE("context-switches", CONTEXT_SWITCHES),
    SOFTWARE("cpu-migrations", CPU_MIGRATIONS),
    SOFTWARE("alignment-faults", ALIGNMENT_FAULTS),
    SOFTWARE("emulation-faults", EMULATION_FAULTS),
};

static const char *const aliases[][2] = {
    {"cpu-cycles", "cycles"},   {"branch-instructions", "branches"}, {"faults", "page-faults"},
    {"cs", "context-switches"}, {"migrations", "cpu-migrations"},
};

/* A processor has the first, or if it is hybrid the others. */
static const char *const core_pmus[] = {"cpu", "cpu_core", "cpu_atom", "cpu_lowpower"};

static void plan_clear(void *plan) {
    g_free(((EventPlan *)plan)->name);
}

GArray *event_plans_new(void) {
    GArray *plans = g_array_new(false, true, sizeof(EventPlan));
    g_array_set_clear_func(plans, plan_clear);
    return plans;
}

static EventPlan *add_plan(GArray *plans, const char *name, const struct perf_event_attr *attr,
                           cpu_set_t cpus) {
    EventPlan plan = {.name = g_strdup(name), .type = EVENT_COUNT, .attr = *attr, .cpus = cpus};
    g_array_append_val(plans, plan);
    return &g_array_index(plans, EventPlan, plans->len - 1);
}

/* On a hybrid processor, a generic event names its PMU in the upper half of `config`. */
static void add_generic(GArray *plans, const char *root, const char *name, uint32_t type,
                        uint64_t config) {
    unsigned before = plans->len;
    for (unsigned i = 1; i < G_N_ELEMENTS(core_pmus) && type != PERF_TYPE_SOFTWARE; i++) {
        Pmu pmu = {root, core_pmus[i]};
        if (pmu_type(pmu) >= 0)
            add_plan(plans, name,
                     &(struct perf_event_attr){.type = type,
                                               .config = config | (uint64_t)pmu_type(pmu)
                                                                      << PERF_PMU_TYPE_SHIFT},
                     pmu_cpus(pmu));
    }
    if (plans->len == before)
        add_plan(plans, name, &(struct perf_event_attr){.type = type, .config = config},
                 cpus_online());
}

static EventPlan *add_from_sysfs(GArray *plans, Pmu pmu, const char *name, const char *terms,
                                 GError **error) {
    struct perf_event_attr attr = {};
    return pmu_configure(pmu, terms, &attr, error) ? add_plan(plans, name, &attr, pmu_cpus(pmu))
                                                   : nullptr;
}

static bool add_from_libpfm(GArray *plans, const char *name) {
    struct perf_event_attr attr = {.size = sizeof attr};
    pfm_perf_encode_arg_t encoding = {.attr = &attr, .size = sizeof encoding};
    bool known =
        pfm_initialize() == PFM_SUCCESS &&
        pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &encoding) == PFM_SUCCESS;
    pfm_terminate();
    if (known)
        add_plan(plans, name,
                 &(struct perf_event_attr){.type = attr.type,
                                           .config = attr.config,
                                           .config1 = attr.config1,
                                           .config2 = attr.config2},
                 cpus_online());
    return known;
}

static bool is_planned(const GArray *plans, const char *name) {
    for (unsigned i = 0; i < plans->len; i++)
        if (!g_ascii_strcasecmp(g_array_index(plans, EventPlan, i).name, name))
            return true;
    return false;
}

static bool add_event(GArray *plans, const char *root, const char *name, GError **error) {
    for (unsigned i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (!g_ascii_strcasecmp(name, aliases[i][0]))
            name = aliases[i][1];
    /* Time is always sampled. */
    if (!g_ascii_strcasecmp(name, "task-clock") || !g_ascii_strcasecmp(name, "cpu-clock") ||
        is_planned(plans, name))
        return true;
    for (unsigned i = 0; i < G_N_ELEMENTS(generic_events); i++) {
        if (!g_ascii_strcasecmp(name, generic_events[i].name)) {
            add_generic(plans, root, generic_events[i].name, generic_events[i].type,
                        generic_events[i].config);
            return true;
        }
    }
    g_auto(GStrv) parts = g_strsplit(name, "/", 0);
    if (g_strv_length(parts) == 3 && !*parts[2])
        return add_from_sysfs(plans, (Pmu){root, parts[0]}, name, parts[1], error);
    guint64 code;
    if (name[0] == 'r' && g_ascii_string_to_unsigned(name + 1, 16, 0, UINT64_MAX, &code, nullptr))
        return add_plan(plans, name,
                        &(struct perf_event_attr){.type = PERF_TYPE_RAW, .config = code},
                        pmu_cpus((Pmu){root, "cpu_core"}));
    for (unsigned i = 0; i < G_N_ELEMENTS(core_pmus); i++) {
        Pmu pmu = {root, core_pmus[i]};
        if (pmu_has(pmu, "events", name) && !add_from_sysfs(plans, pmu, name, name, error))
            return false;
    }
    return is_planned(plans, name) || add_from_libpfm(plans, name) ||
           failure(error,
                   "this machine has no event `%s`; ptu-collect(1) lists the forms of names, and "
                   "`ptu doctor` what works here",
                   name);
}

bool event_plans_add(GArray *plans, const char *root, const char *list, GError **error) {
    for (const char *start = list, *end; *start; start = end + (*end == ',')) {
        bool in_terms = false;
        for (end = start; *end && (in_terms || *end != ','); end++)
            in_terms ^= *end == '/';
        g_autofree char *name = g_strstrip(g_strndup(start, end - start));
        if (*name && !add_event(plans, root, name, error))
            return false;
    }
    return true;
}

static EventPlan *add_precise(GArray *plans, Pmu pmu, const char *name, const char *terms) {
    EventPlan *plan = add_from_sysfs(plans, pmu, name, terms, nullptr);
    if (plan)
        plan->type = EVENT_MEMORY;
    return plan;
}

static void add_pebs(GArray *plans, Pmu pmu) {
    g_autofree char *load_terms = g_strdup_printf("mem-loads,ldlat=%d", LOAD_LATENCY_CYCLES);
    EventPlan *loads = add_precise(plans, pmu, "mem-loads", load_terms);
    if (loads) {
        loads->attr.precise_ip = 2;
        loads->has_leader = pmu_configure(pmu, "mem-loads-aux", &loads->leader, nullptr);
    }
    EventPlan *stores = add_precise(plans, pmu, "mem-stores", "mem-stores");
    if (stores)
        stores->attr.precise_ip = 2;
}

void event_plans_add_precise_memory(GArray *plans, const char *root) {
    for (unsigned i = 0; i < G_N_ELEMENTS(core_pmus); i++)
        add_pebs(plans, (Pmu){root, core_pmus[i]});
    /* IBS cannot tell user from kernel; newer kernels filter for it on request. */
    Pmu ibs = {root, "ibs_op"};
    EventPlan *operations =
        add_precise(plans, ibs, "ibs_op", pmu_has(ibs, "format", "swfilt") ? "swfilt" : "");
    if (operations) {
        operations->attr.sample_period = IBS_PERIOD;
        operations->any_operation = true;
    }
}
