/* Findings on where threads run: oversubscription and migration. */
#include <inttypes.h>

#include "analyzer/findings/findings.h"
#include "analyzer/run_facts.h"
#include "common/clock.h"

constexpr int OVERSUBSCRIPTION_PERCENT = 15;
constexpr int MIGRATION_PERCENT = 5;
/* Refilling the caches is not measured. This is about what 256 KB take to come from another core.
 */
constexpr uint64_t MIGRATION_COST_NS = 30 * MICROSECOND_NS;

static Target at_hottest_place(const Findings *findings) {
    return findings_at_site(
        findings, ledger_heaviest_site(findings->ledger, findings->ledger->stack_work_ns, nullptr),
        "threads");
}

static void find_oversubscription(Findings *findings) {
    const Ledger *ledger = findings->ledger;
    uint64_t preempted_ns = ledger->state_ns[STATE_PREEMPTED];
    unsigned cpus = findings_notable(findings, preempted_ns, OVERSUBSCRIPTION_PERCENT)
                        ? cpus_in_use(findings->selection)
                        : 0;
    if (!cpus)
        return;
    double excess_ns = 0, runnable_ns = 0, crowded_ns = 0, room_ns = (double)cpus * ledger->bin_ns;
    for (unsigned bin = 0; bin < LEDGER_BINS; bin++) {
        if (ledger->runnable_ns[bin] < room_ns * 1.1)
            continue;
        excess_ns += ledger->runnable_ns[bin] - room_ns;
        runnable_ns += ledger->runnable_ns[bin];
        crowded_ns += ledger->bin_ns;
    }
    uint64_t ns = excess_ns < (double)preempted_ns ? (uint64_t)excess_ns : preempted_ns;
    if (!findings_notable(findings, ns, OVERSUBSCRIPTION_PERCENT)) {
        table_note(findings->table,
                   "Threads were kept from a CPU for %s, by other programs, a quota or each other; "
                   "waits that this explains give no finding.",
                   TIME_TEXT(preempted_ns));
        return;
    }
    findings_add(
        findings,
        (Finding){
            .kind = "oversubscription",
            .ns = ns,
            .target = at_hottest_place(findings),
            .evidence =
                SENTENCE(findings,
                         "%.1f threads at a time were ready to run on %u CPU%s, and waited %s for "
                         "their turn",
                         runnable_ns / crowded_ns, cpus, plural(cpus), TIME_TEXT(preempted_ns)),
            .advice = SENTENCE(
                findings,
                "run at most %u thread%s in all (OMP_NUM_THREADS), or allow the job more CPUs",
                cpus, plural(cpus))});
}

static void find_migration(Findings *findings) {
    uint64_t recorded = 0;
    FOR_EACH_RECORD (slice, findings->experiment->slices)
        recorded += slice->migrations;
    if (!findings_notable(findings, recorded * MIGRATION_COST_NS, MIGRATION_PERCENT))
        return;
    g_autoptr(GArray) threads = totals_by_thread(findings->selection);
    StateTotals sum = {};
    for (unsigned i = 0; i < threads->len; i++)
        state_totals_add(&sum, &g_array_index(threads, StateTotals, i));
    uint64_t ns = MIN(sum.migrations * MIGRATION_COST_NS, sum.ns[STATE_WORK] / 2);
    if (!sum.migrations || sum.migrations < sum.switches / 4 ||
        !findings_notable(findings, ns, MIGRATION_PERCENT))
        return;
    findings_add(
        findings,
        (Finding){
            .kind = "migration",
            .ns = ns,
            .target = at_hottest_place(findings),
            .evidence = SENTENCE(
                findings,
                "threads changed CPU %s times, once in %" PRIu64
                " microseconds of work; the time at stake is an estimate of refilling their caches",
                FORMATTED(cell_count(sum.migrations)),
                sum.ns[STATE_WORK] / sum.migrations / MICROSECOND_NS),
            .advice = "bind each thread to one CPU, with OMP_PROC_BIND=true or "
                      "pthread_setaffinity_np()"});
}

void find_scheduling_problems(Findings *findings) {
    find_oversubscription(findings);
    find_migration(findings);
}
