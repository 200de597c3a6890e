/* Imbalance between the ranks of an MPI job. */
#include "analyzer/findings/findings.h"

constexpr int RANK_PERCENT = 5;

/* The place where the slow rank's time exceeds the other ranks' mean the most. */
static Id excess_site(const Findings *findings, const Run *slow, unsigned ranks) {
    const Selection *selection = findings->selection;
    const Reasons *reasons = reasons_of(selection->profile);
    uint32_t count = findings->experiment->stacks.count;
    g_autofree uint64_t *slow_ns = g_new0(uint64_t, count), *others_ns = g_new0(uint64_t, count);
    FOR_EACH_SELECTED (sample, selection)
        (profile_thread_run(selection->profile, sample->thread) == slow
             ? slow_ns
             : others_ns)[sample->stack] += sample->weight;
    for (Id stack = 1; stack < count; stack++)
        slow_ns[stack] -= reasons_of_running(reasons, stack)
                              ? slow_ns[stack]
                              : MIN(slow_ns[stack], others_ns[stack] / (ranks - 1));
    return ledger_heaviest_site(findings->ledger, slow_ns, nullptr);
}

void find_slow_rank(Findings *findings) {
    if (!profile_has_ranks(findings->selection->profile) ||
        !findings->ledger->reason_ns[REASON_MPI])
        return;
    g_autoptr(GArray) totals = totals_by_rank(findings->selection);
    if (totals->len < 2)
        return;
    const StateTotals *ranks = &g_array_index(totals, StateTotals, 0), *slow = ranks;
    uint64_t work_ns = 0, ns = 0;
    for (unsigned i = 0; i < totals->len; i++) {
        work_ns += ranks[i].ns[STATE_WORK];
        if (ranks[i].ns[STATE_WORK] > slow->ns[STATE_WORK])
            slow = &ranks[i];
    }
    /* A rank waits for the slow one only as far as it has less to do. */
    for (unsigned i = 0; i < totals->len; i++)
        ns += MIN(slow->ns[STATE_WORK] - ranks[i].ns[STATE_WORK], ranks[i].mpi_ns);
    uint64_t others_ns = (work_ns - slow->ns[STATE_WORK]) / (totals->len - 1);
    if (slow->ns[STATE_WORK] < others_ns * 1.2 || !findings_notable(findings, ns, RANK_PERCENT))
        return;
    const Run *run = &findings->experiment->runs.at[slow->id];
    Target target = findings_at_site(findings, excess_site(findings, run, totals->len), "threads");
    target.filter = FILTER_RANK;
    target.number = run->rank;
    findings_add(findings,
                 (Finding){.kind = "imbalance",
                           .ns = ns,
                           .target = target,
                           .evidence = SENTENCE(findings,
                                                "rank %d works for %s, and the other ranks for %s "
                                                "on average; they wait for it in MPI calls",
                                                run->rank, TIME_TEXT(slow->ns[STATE_WORK]),
                                                TIME_TEXT(others_ns)),
                           .advice = SENTENCE(findings,
                                              "give rank %d a smaller part of the problem; `ptu "
                                              "report hotspots --rank %d` shows what it does",
                                              run->rank, run->rank)});
}
