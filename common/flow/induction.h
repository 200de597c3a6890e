/* How far each access of a machine loop moves from one turn to the next. A turn may be several
 * iterations of the source. */
#pragma once

#include "common/flow/turn.h"

/* An access that moves by the same amount in every turn. */
typedef struct {
    TurnAccess at;
    FormulaId step; /* never zero or unknown; made of what the loop does not change */
} Stream;

typedef struct {
    Turn *turn;
    Stream *streams;
    uint32_t stream_count;
    TurnAccess *fixed_stores; /* go to the same address in every turn that makes them */
    uint32_t fixed_store_count;
    uint64_t counter_step; /* the greatest common divisor of the variables' constant steps, or 0 */
} Induction;

/* null where turn_new() gives null. */
Induction *induction_new(const FlowGraph *graph, const LoopNest *nest, uint32_t loop);
void induction_free(Induction *induction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Induction, induction_free)

/* A thread at any instruction of the loop. `read` copies from the memory of `slot`. */
typedef struct {
    const Registers *registers;
    bool (*read)(const void *context, const Access *slot, void *value);
    const void *context;
    uint64_t bias; /* how far its code lies above the graph's addresses */
} ThreadState;

/* Of a stream's step or a fixed store's address. False if it needs something that `state` does not
 * have. */
bool induction_evaluate(const Induction *induction, FormulaId formula, const ThreadState *state,
                        int64_t *value);

static inline uint64_t magnitude(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static inline uint64_t common_divisor(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}
