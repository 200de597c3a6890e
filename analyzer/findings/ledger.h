/* The sums of thread time that several kinds of finding need, from one pass over it. */
#pragma once

#include "analyzer/threads/totals.h"

enum { LEDGER_BINS = 256 };

typedef struct {
    uint64_t work_ns, barrier_ns; /* the latter at barriers of pthreads */
    uint64_t region_ns;           /* of the work: within OpenMP regions */
    Id main_stack;                /* with the most work */
    Id barrier_stack;
} ThreadLedger;

typedef struct {
    const Selection *selection;
    const OwnCode *own;
    uint64_t state_ns[STATE_COUNT];
    uint64_t reason_ns[REASON_COUNT];
    uint64_t *stack_work_ns; /* by Stack */
    ThreadLedger *threads;   /* by Thread */
    /* The selected time in equal bins: how long threads were running or wanted to. */
    uint64_t bin_ns;
    double runnable_ns[LEDGER_BINS];
} Ledger;

Ledger *ledger_new(const Selection *selection);
void ledger_free(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

/* The time in which threads had something to do: they ran, wanted to, or waited for each other at
 * a lock, a barrier or in MPI. Sleep, I/O and idle workers are no part of it. */
uint64_t ledger_active_ns(const Ledger *ledger);
/* The sum over the reasons for which `is_wanted` holds. */
uint64_t ledger_reasons_ns(const Ledger *ledger, bool (*is_wanted)(Reason));

unsigned ledger_bin(const Ledger *ledger, uint64_t time_ns);
/* Shares a stretch out over the bins that it lies in. */
void ledger_spread(const Ledger *ledger, const Stretch *stretch, double bins[LEDGER_BINS]);

/* From time by Stack: the own function with the most, as its heaviest Site. */
Id ledger_heaviest_site(const Ledger *ledger, const uint64_t *stack_ns, uint64_t *function_ns);
