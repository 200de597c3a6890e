/* Records of what machine code alone does not tell about loops. */
#pragma once

#include "common/experiment/schema.h"

/* A `for`, `while` or `do` in a source file, as it was at the end of the run. */
typedef struct {
    Id file;
    uint32_t line;
    uint32_t first_line; /* of the OpenMP directive above it, if there is one */
    uint32_t last_line;
    bool shared; /* its iterations are handed out to threads, perhaps in chunks */
} LoopStatement;

/* In `samples` samples, the registers said that the access at `address` moves by `bytes` in each
 * turn of its machine loop. Other accesses of the loop that move in step have no record, nor has a
 * step that the code states. With `bytes` 0, the samples of values too many to list. */
typedef struct {
    Id module;
    uint64_t address;
    int64_t bytes;
    uint64_t samples;
} AccessStep;

#define LOOP_RECORDS(X)                               \
    X(LoopStatement, loop_statement, loop_statements) \
    X(AccessStep, access_step, access_steps)
