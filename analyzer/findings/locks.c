/* The finding lock-contention. */
#include "analyzer/findings/findings.h"

constexpr int LOCK_PERCENT = 5;

static const char *remedy(Reason reason) {
    if (reason == REASON_OMP_CRITICAL || reason == REASON_OMP_ATOMIC)
        return "let each thread gather its own result, as `reduction` does, and combine them once "
               "at the end";
    if (reason == REASON_OMP_ORDERED)
        return "store each iteration's result, and put them in order after the loop";
    return "move work out from under the lock, or split the data so that threads take different "
           "locks";
}

void find_lock_contention(Findings *findings) {
    if (!findings_notable(findings, ledger_reasons_ns(findings->ledger, reason_is_lock),
                          LOCK_PERCENT))
        return;
    g_autoptr(GArray) waits = totals_by_waiting_function(findings->selection);
    for (unsigned i = 0; i < waits->len; i++) {
        const WaitTotals *wait = &g_array_index(waits, WaitTotals, i);
        uint64_t ns = wait->spin_ns + wait->blocked_ns;
        if (reason_is_lock(wait->reason) && findings_notable(findings, ns, LOCK_PERCENT))
            findings_add(
                findings,
                (Finding){.kind = "lock-contention",
                          .ns = ns,
                          .target = findings_at_site(findings, wait->site, "waits"),
                          .evidence = SENTENCE(
                              findings, "%u thread%s waited %s for a lock here (%s)", wait->threads,
                              plural(wait->threads), TIME_TEXT(ns), reason_name(wait->reason)),
                          .advice = remedy(wait->reason)});
    }
}
