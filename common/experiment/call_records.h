/* Records of exact call counts. */
#pragma once

#include "common/experiment/schema.h"

/* Why the entry of a function could not be patched safely. */
typedef enum : uint8_t {
    OBSTACLE_NONE,
    OBSTACLE_TOO_SHORT,
    OBSTACLE_JUMP_TARGET, /* something jumps into the bytes that the patch would replace */
    OBSTACLE_LOOP,        /* it jumps back to its own entry, which would count as a call */
    OBSTACLE_IMMOVABLE,
    OBSTACLE_OUT_OF_REACH,
    OBSTACLE_RESOLVER, /* the name stands for one of several functions: an IFUNC */
    OBSTACLE_COUNT,
} CallObstacle;

/* The calls of one function entry, over all threads and processes of a run. */
typedef struct {
    Id run, location;
    uint64_t calls;
    CallObstacle obstacle; /* with any, `calls` means nothing */
} CallCount;

/* Begins each Note about call counts, which their view repeats. */
#define CALLS_NOTE "Calls were not counted "

#define CALL_RECORDS(X) X(CallCount, call_count, call_counts)
