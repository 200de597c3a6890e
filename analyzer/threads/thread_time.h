/* Accounts for all of every thread's time, from samples, slices and waits together. */
#pragma once

#include "analyzer/threads/own_code.h"
#include "analyzer/threads/reasons.h"

typedef enum {
    STATE_WORK,
    STATE_SPIN,
    STATE_BLOCKED,
    STATE_PREEMPTED,
    STATE_COUNT,
} ThreadState;

const char *thread_state_name(ThreadState state);

/* `ns` of a thread's time, spent in one state and place somewhere in `length_ns` from `start_ns`.
 * Stretches overlap in time where states changed faster than they were recorded. */
typedef struct {
    uint64_t start_ns, length_ns, ns;
    Id thread;
    Id stack; /* 0 if unknown: preempted time, unplaced waits and unsampled kernel time */
    uint16_t cpu;
    uint8_t state;
    uint8_t reason; /* REASON_NONE unless spinning or blocked */
} Stretch;

/* The part of a run that is asked about. A NULL Scope stands for all of it. */
typedef struct {
    uint64_t from_ns, to_ns;
    bool (*accepts)(const void *context, const Stretch *stretch); /* may be NULL */
    const void *context;
} Scope;

typedef struct {
    const Experiment *experiment;
    OwnCode *own;
    Reasons *reasons;
    bool has_states;     /* blocked and preempted time were measured */
    bool has_migrations; /* and so were migrations */
    struct ThreadIndex *index;
} ThreadTime;

/* Borrows `experiment`, after openmp_rewrite_stacks(). */
ThreadTime *thread_time_new(const Experiment *experiment);
void thread_time_free(ThreadTime *time);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThreadTime, thread_time_free)

typedef void StretchVisitor(void *context, const Stretch *stretch);

/* Visits the stretches within `scope`, cut to its times, thread by thread in order of Id. */
void thread_time_visit(const ThreadTime *time, const Scope *scope, StretchVisitor *visit,
                       void *context);
