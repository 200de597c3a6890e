/* Rewrites each stack of an OpenMP program as far as that can be done without knowing the time. */
#pragma once

#include "analyzer/threads/omp_frames.h"

/* Where a worker is whose stack has no region's body. */
typedef enum : uint8_t {
    WORKER_SOMEWHERE, /* at a region's end or between regions: libomp waits for both at once */
    WORKER_INSIDE,    /* in a task, or in what a body ended in */
    WORKER_AT_END,
    WORKER_BETWEEN,
} WorkerPlace;

/* A worker's stacks begin at its first frame of the program. */
typedef struct {
    Id stack;
    Id program; /* `stack` without the runtime's leaf */
    /* The outermost and innermost regions, each as the stack of its opener and a region_location().
     */
    Id region, inner_region;
    Id body, inner_body; /* and their Functions */
    Id entered; /* the Function that the runtime called last, unless that is a region's body */
    Id root;    /* of a worker: the Function that the runtime called first */
    Id module;  /* of the runtime's leaf, if there is one */
    uint8_t construct; /* likewise */
    WorkerPlace place;
    bool at_system_call, worker, truncated;
} OmpStack;

typedef struct OmpStacks OmpStacks;

/* Borrows both, and adds to `experiment`. */
OmpStacks *omp_stacks_new(Experiment *experiment, OmpFrames *frames);
void omp_stacks_free(OmpStacks *stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OmpStacks, omp_stacks_free)

/* For a stack that the experiment had at first. Valid for as long as `stacks`. */
const OmpStack *omp_stack(OmpStacks *stacks, Id stack, bool blocked);
