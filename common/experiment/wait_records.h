/* Records of when threads ran, and where they waited. */
#pragma once

#include "common/experiment/schema.h"

/* A stretch of a thread's life, with the sums of what the scheduler did to it then. The time in
 * which it neither ran nor was ready to, it was blocked. A thread's slices do not overlap, and
 * leave gaps only where sampling was paused. */
typedef struct {
    uint64_t start_ns, length_ns;
    uint64_t running_ns, preempted_ns;
    Id thread;
    uint32_t switches;   /* the times that it got a CPU */
    uint32_t migrations; /* of those, another CPU than before; needs MEASURED_SWITCHES */
    uint16_t cpu;        /* the last one that it ran on */
} Slice;

/* What the kernel tells of a blocked thread. The functions on its stack often tell more. */
typedef enum {
    BLOCKED_UNSEEN, /* nothing: no look at the thread fell into the wait */
    BLOCKED_IN_OTHER_CALL,
    BLOCKED_IN_FUTEX,
    BLOCKED_IN_SLEEP,
    BLOCKED_IN_IO,
    BLOCKED_ON_CHILD,
    BLOCKED_ON_SIGNAL,
    BLOCKED_OUTSIDE_CALL, /* in a page fault, or stopped */
    BLOCKED_CAUSE_COUNT,
} BlockedCause;

/* A thread's waits hold all the blocked time of its slices. If `blocked_ns` is `length_ns`, the
 * thread was there throughout. If it is less, this is one sighting's share of the many short waits
 * in that time. */
typedef struct {
    uint64_t start_ns, length_ns;
    uint64_t blocked_ns;
    Id thread;
    Id stack; /* 0 if the thread moved on before its stack was read */
    uint8_t cause;
} Wait;

/* The body of an OpenMP parallel region, as opposed to a task's. Files hold none: they are found
 * when an experiment is loaded. */
typedef struct {
    Id function;
} Region;

#define WAIT_RECORDS(X)     \
    X(Slice, slice, slices) \
    X(Wait, wait, waits)    \
    X(Region, region, regions)
