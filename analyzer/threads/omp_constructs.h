/* The constructs by which time in an OpenMP runtime is named, and their made-up frames. */
#pragma once

#include "analyzer/threads/reasons.h"

typedef enum {
    CONSTRUCT_UNKNOWN,
    CONSTRUCT_FORK,
    CONSTRUCT_END_BARRIER,
    CONSTRUCT_PARALLEL, /* one of those two */
    CONSTRUCT_BARRIER,
    CONSTRUCT_IDLE,
    CONSTRUCT_TASKWAIT,
    CONSTRUCT_CRITICAL,
    CONSTRUCT_LOCK,
    CONSTRUCT_ATOMIC,
    CONSTRUCT_ORDERED,
    CONSTRUCT_WAIT,
    CONSTRUCT_SCHEDULE,
    CONSTRUCT_TASK,
    CONSTRUCT_RUNTIME,
    CONSTRUCT_COUNT,
} Construct;

/* By the name of a runtime's entry point, or of its PLT stub. */
Construct construct_of_entry(const char *name);
/* The name for time in `construct`: a lock that is free at once is no wait, for one. */
Construct construct_given_waiting(Construct construct, bool waiting);

/* The leaf for time in `construct`. */
Id construct_location(Experiment *experiment, Id module, Construct construct, bool at_system_call);
/* A frame for the region whose body is `function`, at the line of its directive. */
Id region_location(Experiment *experiment, Id function);

/* What a thread at a construct_location() waits for. REASON_NONE for any other location. */
Reason construct_reason(const Location *location, bool *at_system_call);
