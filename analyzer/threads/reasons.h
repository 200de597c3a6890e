/* Why a thread waits, and whether a running thread is only waiting, as told by its stack. */
#pragma once

#include "analyzer/profile.h"

typedef enum {
    REASON_NONE, /* not waiting */
    REASON_MUTEX,
    REASON_RWLOCK,
    REASON_SPINLOCK,
    REASON_OMP_CRITICAL,
    REASON_OMP_LOCK,
    REASON_OMP_ATOMIC,
    REASON_OMP_ORDERED,
    REASON_BARRIER,
    REASON_OMP_BARRIER,     /* within a region: explicit, or after a `for`, `single`... */
    REASON_OMP_END_BARRIER, /* at a region's end */
    REASON_OMP_FORK,        /* the opener starts its team */
    REASON_OMP_TASKWAIT,
    REASON_OMP_IDLE, /* a worker between regions */
    REASON_OMP_WAIT, /* in the runtime, for a construct that could not be told */
    REASON_MPI,
    REASON_MPI_HELPER, /* a thread of the MPI library's own */
    REASON_CONDITION,
    REASON_SEMAPHORE,
    REASON_JOIN,
    REASON_FUTEX,
    REASON_SPIN_LOOP,
    REASON_YIELD,
    REASON_SLEEP,
    REASON_IO,
    REASON_CHILD,
    REASON_SIGNAL,
    REASON_SYSTEM_CALL,
    REASON_FAULT,
    REASON_UNPLACED, /* blocked, but never seen where */
    REASON_COUNT,
} Reason;

/* As the `reason` column has it. */
const char *reason_name(Reason reason);

static inline bool reason_is_lock(Reason reason) {
    return reason >= REASON_MUTEX && reason <= REASON_OMP_ORDERED;
}

static inline bool reason_is_barrier(Reason reason) {
    return reason >= REASON_BARRIER && reason <= REASON_OMP_END_BARRIER;
}

typedef struct Reasons Reasons;

/* Worked out once, and kept with the profile. */
const Reasons *reasons_of(const Profile *profile);

/* What a thread that runs at `stack` is spinning for; REASON_NONE if it is working. */
Reason reasons_of_running(const Reasons *reasons, Id stack);
/* Whether it was sampled at a system call, and so has spent time in the kernel that was not. */
bool reasons_at_system_call(const Reasons *reasons, Id stack);
Reason reasons_of_blocked(const Reasons *reasons, Id stack, BlockedCause cause);
