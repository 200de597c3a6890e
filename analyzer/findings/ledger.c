#include "analyzer/findings/ledger.h"

#include "common/clock.h"

/* Shorter bins would see which thread happened to be sampled, not which ones were running. */
constexpr uint64_t SHORTEST_BIN_NS = 10 * MILLISECOND_NS;

typedef struct {
    Ledger *ledger;
    const Id *regions;
    /* Stretches come thread by thread, so one array by Stack serves each thread in turn. */
    struct {
        Id thread;
        uint64_t ns;
    } *own_work;
} Pass;

unsigned ledger_bin(const Ledger *ledger, uint64_t time_ns) {
    uint64_t from_ns = ledger->selection->from_ns;
    return time_ns < from_ns ? 0 : MIN((time_ns - from_ns) / ledger->bin_ns, LEDGER_BINS - 1);
}

void ledger_spread(const Ledger *ledger, const Stretch *stretch, double bins[LEDGER_BINS]) {
    uint64_t at_ns = stretch->start_ns, end_ns = at_ns + stretch->length_ns;
    double left_ns = stretch->ns;
    unsigned bin = ledger_bin(ledger, at_ns);
    for (unsigned last = ledger_bin(ledger, end_ns); bin < last; bin++) {
        uint64_t edge_ns = ledger->selection->from_ns + (bin + 1) * ledger->bin_ns;
        double part_ns = (double)stretch->ns * (edge_ns - at_ns) / stretch->length_ns;
        bins[bin] += part_ns;
        left_ns -= part_ns;
        at_ns = edge_ns;
    }
    bins[bin] += left_ns;
}

static void add_work(Pass *pass, const Stretch *stretch) {
    ThreadLedger *thread = &pass->ledger->threads[stretch->thread];
    thread->work_ns += stretch->ns;
    if (!stretch->stack)
        return;
    thread->region_ns += pass->regions[stretch->stack] ? stretch->ns : 0;
    pass->ledger->stack_work_ns[stretch->stack] += stretch->ns;
    auto own = &pass->own_work[stretch->stack];
    own->ns = (own->thread == stretch->thread ? own->ns : 0) + stretch->ns;
    own->thread = stretch->thread;
    if (own->ns > pass->own_work[thread->main_stack].ns)
        thread->main_stack = stretch->stack;
}

static void add_stretch(void *context, const Stretch *stretch) {
    Pass *pass = context;
    Ledger *ledger = pass->ledger;
    ledger->state_ns[stretch->state] += stretch->ns;
    ledger->reason_ns[stretch->reason] += stretch->ns;
    if (stretch->state != STATE_BLOCKED)
        ledger_spread(ledger, stretch, ledger->runnable_ns);
    if (stretch->state == STATE_WORK)
        add_work(pass, stretch);
    if (stretch->reason == REASON_BARRIER) {
        ledger->threads[stretch->thread].barrier_ns += stretch->ns;
        ledger->threads[stretch->thread].barrier_stack = stretch->stack;
    }
}

Ledger *ledger_new(const Selection *selection) {
    const Experiment *experiment = selection->experiment;
    Ledger *ledger = g_new(Ledger, 1);
    *ledger = (Ledger){
        .selection = selection,
        .own = own_code_of(selection->profile),
        .stack_work_ns = g_new0(uint64_t, experiment->stacks.count),
        .threads = g_new0(ThreadLedger, experiment->threads.count),
        .bin_ns = MAX((selection->to_ns - selection->from_ns) / LEDGER_BINS + 1, SHORTEST_BIN_NS),
    };
    if (!selection->is_time) {
        for (Id stack = 1; stack < experiment->stacks.count; stack++)
            ledger->stack_work_ns[stack] = selection_stack_cost(selection, stack)->weight;
        ledger->state_ns[STATE_WORK] = selection->total->weight;
        return ledger;
    }
    Pass pass = {ledger, regions_of_stacks(selection->profile),
                 g_malloc0_n(experiment->stacks.count, sizeof *pass.own_work)};
    thread_time_visit(selection, add_stretch, &pass);
    g_free(pass.own_work);
    return ledger;
}

void ledger_free(Ledger *ledger) {
    if (!ledger)
        return;
    g_free(ledger->stack_work_ns);
    g_free(ledger->threads);
    g_free(ledger);
}

uint64_t ledger_reasons_ns(const Ledger *ledger, bool (*is_wanted)(Reason)) {
    uint64_t sum_ns = 0;
    for (Reason reason = 0; reason < REASON_COUNT; reason++)
        sum_ns += is_wanted(reason) ? ledger->reason_ns[reason] : 0;
    return sum_ns;
}

static bool is_wait_for_a_peer(Reason reason) {
    return reason_is_lock(reason) || reason_is_barrier(reason) || reason == REASON_OMP_FORK ||
           reason == REASON_OMP_TASKWAIT || reason == REASON_OMP_WAIT || reason == REASON_MPI ||
           reason == REASON_SPIN_LOOP || reason == REASON_YIELD;
}

uint64_t ledger_active_ns(const Ledger *ledger) {
    return ledger->state_ns[STATE_WORK] + ledger->state_ns[STATE_PREEMPTED] +
           ledger_reasons_ns(ledger, is_wait_for_a_peer);
}

Id ledger_heaviest_site(const Ledger *ledger, const uint64_t *stack_ns, uint64_t *function_ns) {
    const Experiment *experiment = ledger->selection->experiment;
    g_autofree uint64_t *by_function = g_new0(uint64_t, experiment->functions.count),
                        *by_site = g_new0(uint64_t, experiment->sites.count);
    Id function = 0, best = 0;
    for (Id stack = 1; stack < experiment->stacks.count; stack++) {
        Id site = stack_ns[stack] ? own_code_site(ledger->own, stack) : 0;
        if (!site)
            continue;
        by_site[site] += stack_ns[stack];
        if ((by_function[experiment->sites.at[site].function] += stack_ns[stack]) >
            by_function[function])
            function = experiment->sites.at[site].function;
    }
    for (Id site = 1; site < experiment->sites.count; site++)
        if (experiment->sites.at[site].function == function && by_site[site] > by_site[best])
            best = site;
    if (function_ns)
        *function_ns = by_function[function];
    return best;
}
