/* Findings on OpenMP regions: imbalance and barrier-overhead. */
#include "analyzer/findings/findings.h"

constexpr int IMBALANCE_PERCENT = 8;
constexpr int BARRIER_PERCENT = 8;

static Target at_region(const Findings *findings, Id body) {
    const Function *function = &findings->experiment->functions.at[body];
    return (Target){
        .function = body, .file = function->file, .line = function->line, .view = "regions"};
}

static void judge_balance(Findings *findings, const RegionTotals *region) {
    uint64_t mean_ns = region->work_ns / MAX(region->threads, 1);
    /* Where all threads have as much to do, a lost CPU looks like a slow thread that changes. */
    bool steady = region->busiest_work_ns > mean_ns * 1.1;
    uint64_t ns = steady ? region->imbalance_ns
                         : findings_discount_preemption(findings, region->imbalance_ns);
    if (!findings_notable(findings, ns, IMBALANCE_PERCENT))
        return;
    findings_add(
        findings,
        (Finding){.kind = "imbalance",
                  .ns = ns,
                  .target = at_region(findings, region->function),
                  .evidence = steady
                                  ? SENTENCE(findings,
                                             "thread %u works for %s in this region, against a "
                                             "mean of %s; the others wait for it",
                                             region->busiest_thread,
                                             TIME_TEXT(region->busiest_work_ns), TIME_TEXT(mean_ns))
                                  : SENTENCE(findings,
                                             "threads wait %s at this region's barriers, in long "
                                             "waits for one of them at a time",
                                             TIME_TEXT(ns)),
                  .advice = "share the iterations out more evenly: try `schedule(dynamic)` or "
                            "`schedule(guided)`"});
}

static uint64_t overhead_ns(const RegionTotals *region) {
    return region->barrier_ns - MIN(region->imbalance_ns, region->barrier_ns) + region->fork_ns;
}

/* Whether it waits more at barriers within it than at its start and end. */
static bool waits_within(const RegionTotals *region) {
    return region->barrier_ns > 2 * region->end_barrier_ns + region->fork_ns;
}

static bool is_costly(const RegionTotals *region, bool within) {
    return waits_within(region) == within && overhead_ns(region) >= region->work_ns / 4;
}

/* Regions with the same remedy and a like cost are one finding, at the worst of them. */
static void judge_barriers(Findings *findings, const GArray *regions, bool within) {
    const RegionTotals *first = (const RegionTotals *)(void *)regions->data, *worst = nullptr;
    for (unsigned i = 0; i < regions->len; i++)
        if (is_costly(&first[i], within) && (!worst || overhead_ns(&first[i]) > overhead_ns(worst)))
            worst = &first[i];
    if (!worst)
        return;
    enum { NAMES_SHOWN = 4 };
    g_autoptr(GString) names = g_string_new(nullptr);
    uint64_t waited_ns = 0, work_ns = 0;
    unsigned count = 0;
    for (const RegionTotals *region = first; region < first + regions->len; region++) {
        if (!is_costly(region, within) || overhead_ns(region) < overhead_ns(worst) / 2)
            continue;
        waited_ns += overhead_ns(region);
        work_ns += region->work_ns;
        if (++count <= NAMES_SHOWN)
            g_string_append_printf(names, "%s%s", count > 1 ? ", " : "",
                                   function_source_name(findings->experiment, region->function));
    }
    if (count > NAMES_SHOWN)
        g_string_append_printf(names, " and %u more", count - NAMES_SHOWN);
    uint64_t ns = findings_discount_preemption(findings, waited_ns);
    if (!findings_notable(findings, ns, BARRIER_PERCENT))
        return;
    Target target = at_region(findings, worst->function);
    const Site *barrier = &findings->experiment->sites.at[worst->barrier_site];
    if (within && barrier->function == worst->function && barrier->line)
        target.line = barrier->line;
    findings_add(
        findings,
        (Finding){
            .kind = "barrier-overhead",
            .ns = ns,
            .target = target,
            .evidence = SENTENCE(findings, "threads wait %s %s %s, and work for %s there",
                                 TIME_TEXT(waited_ns),
                                 within ? "at barriers in" : "to start and end the regions of",
                                 names->str, TIME_TEXT(work_ns)),
            .advice =
                within
                    ? "the parallel loop is too small for the barrier that ends it: move the `omp "
                      "for` outward, or add `nowait` where the next loop does not need its results"
                    : "the region is too small for what it costs to open: move the `omp parallel` "
                      "outward, or run small cases serially with an `if` clause"});
}

void find_region_problems(Findings *findings) {
    g_autoptr(GArray) regions = totals_by_region(findings->selection);
    for (unsigned i = 0; i < regions->len; i++)
        judge_balance(findings, &g_array_index(regions, RegionTotals, i));
    judge_barriers(findings, regions, true);
    judge_barriers(findings, regions, false);
}
