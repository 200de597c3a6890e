/* Accounts for all of every thread's time, from samples, slices and waits together. */
#pragma once

#include "analyzer/selection.h"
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
    bool sampled;   /* it is a sample; those of a thread come first, in order of time */
} Stretch;

/* Whether blocked and preempted time were measured; migrations need MEASURED_SWITCHES too. */
static inline bool thread_states_measured(const Profile *profile) {
    return profile->experiment->slices.count > 1;
}

typedef void StretchVisitor(void *context, const Stretch *stretch);

/* Visits the stretches that `selection` keeps, cut to its times, thread by thread in order of Id.
 */
void thread_time_visit(const Selection *selection, StretchVisitor *visit, void *context);
/* Whether the filters keep time that has no stack. */
bool thread_time_keeps_stackless(const Selection *selection);
