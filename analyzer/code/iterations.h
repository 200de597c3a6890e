/* How many iterations of the source one turn of a machine loop does, through vectors and unrolling.
 */
#pragma once

#include "analyzer/code/code_index.h"
#include "common/flow/induction.h"

/* What a machine loop's own instructions do. */
typedef struct {
    uint16_t flags; /* InstructionFlags of any of them */
    bool has_call, has_gather;
    uint16_t vector_bits;   /* of its widest vector work, or else of its vector copies */
    unsigned element_sizes; /* of vectors: the sizes in bytes, which are powers of 2, or-ed */
    unsigned vector_work_count;
} LoopWork;

/* Looks only at the set of `blocks`, if there is one. */
LoopWork loop_work(const LoopCopy *copy, GHashTable *blocks);

/* 0 if the code leaves it open. */
uint64_t iterations_per_turn(const CodeIndex *index, const LoopCopy *copy, const LoopWork *work,
                             const Induction *induction);

/* How many bytes the streams that move along with `stream`, in the same array, touch in a turn. */
uint64_t bytes_used_per_turn(const Induction *induction, const Stream *stream);
