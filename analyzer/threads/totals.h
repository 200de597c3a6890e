/* Thread time summed by thread, rank, wait and OpenMP region. Each function makes one pass over the
 * stretches, and gives an array that the caller frees. */
#pragma once

#include "analyzer/threads/thread_time.h"

typedef struct {
    Id id; /* the Thread, the Process, or the Run of a rank */
    uint64_t ns[STATE_COUNT];
    uint64_t mpi_ns;    /* the spinning and blocked time that lies within MPI calls */
    uint64_t helper_ns; /* of a thread of the MPI library's own: blocked time, left out of sums */
    uint64_t switches, migrations;
} StateTotals;

static inline uint64_t state_totals_sum(const StateTotals *totals) {
    return totals->ns[STATE_WORK] + totals->ns[STATE_SPIN] + totals->ns[STATE_BLOCKED] +
           totals->ns[STATE_PREEMPTED];
}

void state_totals_add(StateTotals *sum, const StateTotals *more);

/* StateTotals in order of Id, of those that have any time in the selection. */
GArray *totals_by_thread(const Selection *selection);
GArray *totals_by_process(const Selection *selection);
GArray *totals_by_rank(const Selection *selection);

typedef struct {
    Id site; /* the own_code_site() that waited; 0 for time that was not placed */
    Reason reason;
    uint64_t spin_ns, blocked_ns;
    unsigned threads;
} WaitTotals;

/* The function that waited, as reports name it. */
static inline const char *wait_function_name(const Profile *profile, const WaitTotals *wait) {
    Id function = profile->experiment->sites.at[wait->site].function;
    return function ? profile_function_name(profile, function) : "[not placed]";
}

/* WaitTotals for each line and reason, the longest first. */
GArray *totals_by_wait(const Selection *selection);
/* The same for each function and reason; `site` is that of the stack with the most time. */
GArray *totals_by_waiting_function(const Selection *selection);

/* Time in a nested region counts for the inner one alone. */
typedef struct {
    Id function;      /* the region's body, which has its name, file and line */
    unsigned threads; /* seen in it */
    uint64_t work_ns;
    uint64_t wait_ns;        /* spinning or blocked, for any reason */
    uint64_t barrier_ns;     /* of that: at its barriers, its end included */
    uint64_t end_barrier_ns; /* of that: at its end */
    uint64_t fork_ns;        /* of wait_ns: while the team is started */
    Id barrier_site;         /* the own_code_site() with the most time at barriers */
    /* Of barrier_ns, what unequal work explains: a thread has less to do than the busiest of its
     * process, or waits far longer at a time than a barrier takes. */
    uint64_t imbalance_ns;
    Id busiest_thread;
    uint64_t busiest_work_ns;
} RegionTotals;

/* RegionTotals, the longest first. */
GArray *totals_by_region(const Selection *selection);

/* By Stack: the body's Function of its innermost region, or 0. Kept with the profile. */
const Id *regions_of_stacks(const Profile *profile);
