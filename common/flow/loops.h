/* The loops of a graph and how they nest.
 *
 * Where a loop has one way in, this is the natural loop of the block that dominates it. Of a loop
 * with several, the header is the way in that a depth-first search meets first. Code that the entry
 * does not reach, such as an exception handler, has loops of its own but belongs to no other. */
#pragma once

#include "common/flow/adjacency.h"

/* Loops are numbered from 1, each followed by those within it; 0 stands for the whole function. */
typedef struct {
    uint32_t header; /* a block */
    uint32_t parent;
    uint32_t end;                    /* the first loop that is not within this one */
    uint32_t depth;                  /* 1 for an outermost loop */
    uint32_t first_block, end_block; /* places in `order`, those of inner loops included */
    bool irreducible;                /* it can be entered past its header */
} Loop;

typedef struct {
    Loop *loops;
    uint32_t loop_count; /* one more than the highest number */
    uint32_t *innermost; /* each block's loop */
    /* All blocks: those of a loop together, its header first, and every edge but those back to a
     * header leading forwards. */
    uint32_t *order;
    uint32_t *place; /* each block's in `order` */
} LoopNest;

/* Takes near-linear time, and no recursion. */
LoopNest *loop_nest_new(const Adjacency *successors, uint32_t block_count, uint32_t entry);
void loop_nest_free(LoopNest *nest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoopNest, loop_nest_free)

static inline bool loop_holds_loop(const LoopNest *nest, uint32_t outer, uint32_t inner) {
    return inner >= outer && inner < nest->loops[outer].end;
}

static inline bool loop_holds_block(const LoopNest *nest, uint32_t loop, uint32_t block) {
    return loop_holds_loop(nest, loop, nest->innermost[block]);
}
