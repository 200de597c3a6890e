#include "analyzer/threads/totals.h"

#include <math.h>

#include "analyzer/numbering.h"
#include "common/arithmetic.h"

static void add_to_thread(void *context, const Stretch *stretch) {
    StateTotals *totals = (StateTotals *)context + stretch->thread;
    totals->ns[stretch->state] += stretch->ns;
    totals->mpi_ns += stretch->reason == REASON_MPI ? stretch->ns : 0;
    totals->helper_ns += stretch->reason == REASON_MPI_HELPER ? stretch->ns : 0;
}

/* By Id of thread. */
static StateTotals *sum_threads(const Selection *selection) {
    const Experiment *experiment = selection->experiment;
    StateTotals *threads = g_new0(StateTotals, experiment->threads.count);
    thread_time_visit(selection, add_to_thread, threads);
    FOR_EACH_RECORD (slice, experiment->slices) {
        if (!slice->length_ns || !selection->threads[slice->thread] ||
            !selection_keeps_cpu(selection, slice->cpu))
            continue;
        double kept = (double)selection_overlap_ns(selection, slice->start_ns,
                                                   slice->start_ns + slice->length_ns) /
                      slice->length_ns;
        threads[slice->thread].switches += llround(slice->switches * kept);
        threads[slice->thread].migrations += llround(slice->migrations * kept);
    }
    return threads;
}

static GArray *those_with_time(StateTotals *all, uint32_t count) {
    GArray *kept = g_array_new(false, false, sizeof(StateTotals));
    for (Id id = 1; id < count; id++) {
        all[id].id = id;
        if (state_totals_sum(&all[id]))
            g_array_append_val(kept, all[id]);
    }
    return kept;
}

GArray *totals_by_thread(const Selection *selection) {
    g_autofree StateTotals *threads = sum_threads(selection);
    return those_with_time(threads, selection->experiment->threads.count);
}

void state_totals_add(StateTotals *sum, const StateTotals *more) {
    for (ThreadState state = 0; state < STATE_COUNT; state++)
        sum->ns[state] += more->ns[state];
    sum->mpi_ns += more->mpi_ns;
    sum->switches += more->switches;
    sum->migrations += more->migrations;
}

static GArray *totals_by_owner(const Selection *selection, bool by_run) {
    const Experiment *experiment = selection->experiment;
    uint32_t count = by_run ? experiment->runs.count : experiment->processes.count;
    g_autofree StateTotals *threads = sum_threads(selection), *owners = g_new0(StateTotals, count);
    FOR_EACH_RECORD (thread, experiment->threads) {
        StateTotals *totals = &threads[ID_OF(thread, experiment->threads)];
        totals->ns[STATE_BLOCKED] -= totals->helper_ns;
        state_totals_add(
            &owners[by_run ? experiment->processes.at[thread->process].run : thread->process],
            totals);
    }
    return those_with_time(owners, count);
}

GArray *totals_by_process(const Selection *selection) {
    return totals_by_owner(selection, false);
}

GArray *totals_by_rank(const Selection *selection) {
    return totals_by_owner(selection, true);
}

typedef struct {
    WaitTotals totals;
    Id last_thread;
    uint64_t stack_ns;
} WaitSum;

typedef struct {
    const Experiment *experiment;
    const OwnCode *own;
    bool by_line;
    GHashTable *sums; /* WaitSum by line or function, and reason */
    uint64_t *stack_ns;
} WaitSums;

static void add_to_wait(void *context, const Stretch *stretch) {
    WaitSums *sums = context;
    if (!stretch->reason)
        return;
    Id site = own_code_site(sums->own, stretch->stack);
    const Site *own = &sums->experiment->sites.at[site];
    uint32_t line = sums->by_line ? own->line : 0;
    void *key = pair_key(own->function, line * REASON_COUNT + stretch->reason);
    WaitSum *sum = g_hash_table_lookup(sums->sums, key);
    if (!sum)
        g_hash_table_insert(sums->sums, key, sum = g_new0(WaitSum, 1));
    *(stretch->state == STATE_SPIN ? &sum->totals.spin_ns : &sum->totals.blocked_ns) += stretch->ns;
    sum->totals.threads += sum->last_thread != stretch->thread;
    sum->last_thread = stretch->thread;
    sums->stack_ns[stretch->stack] += stretch->ns;
    if (sums->stack_ns[stretch->stack] >= sum->stack_ns) {
        sum->stack_ns = sums->stack_ns[stretch->stack];
        sum->totals.site = site;
        sum->totals.reason = stretch->reason;
    }
}

static int compare_waits(const void *a, const void *b) {
    const WaitTotals *first = a, *second = b;
    uint64_t first_ns = first->spin_ns + first->blocked_ns;
    uint64_t second_ns = second->spin_ns + second->blocked_ns;
    int order = ORDER(second_ns, first_ns) ?: ORDER(first->site, second->site);
    return order ?: ORDER(first->reason, second->reason);
}

static GArray *sum_waits(const Selection *selection, bool by_line) {
    g_autoptr(GHashTable) table = g_hash_table_new_full(pair_hash, nullptr, nullptr, g_free);
    g_autofree uint64_t *stack_ns = g_new0(uint64_t, selection->experiment->stacks.count);
    WaitSums sums = {selection->experiment, own_code_of(selection->profile), by_line, table,
                     stack_ns};
    thread_time_visit(selection, add_to_wait, &sums);
    GArray *waits = g_array_new(false, false, sizeof(WaitTotals));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table);
    for (void *sum; g_hash_table_iter_next(&iterator, nullptr, &sum);)
        g_array_append_val(waits, ((WaitSum *)sum)->totals);
    g_array_sort(waits, compare_waits);
    return waits;
}

GArray *totals_by_wait(const Selection *selection) {
    return sum_waits(selection, true);
}

GArray *totals_by_waiting_function(const Selection *selection) {
    return sum_waits(selection, false);
}
