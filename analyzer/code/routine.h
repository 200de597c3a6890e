/* A function as machine code: its graph, its loops, and the source of each instruction. */
#pragma once

#include "analyzer/code/statements.h"
#include "analyzer/profile.h"
#include "common/flow/graph.h"
#include "common/flow/loops.h"

/* A machine loop in the terms of the source. */
typedef struct {
    Site site;                  /* with line 0 if the code has no lines */
    const Statement *statement; /* if it is known to be that one */
    bool joined;                /* the machine loop around it is the same loop of the source */
    uint32_t counted_as;        /* itself, or the loop around it at MAX_LOOP_DEPTH */
    uint32_t key;               /* of its SourceLoop */
} Placement;

typedef struct {
    const Experiment *experiment;
    Id code; /* its main part */
    FlowGraph *graph;
    LoopNest *nest;
    Id *sites;                               /* by instruction; 0 if unknown */
    Placement *placements;                   /* by loop */
    uint32_t first_block, first_instruction; /* how many all earlier routines have */
} Routine;

/* Fills in `placements`, but for their keys. */
void routine_place_loops(Routine *routine, const Statements *statements);

/* Whether two sites lie in one function as called, or inlined, from one place. */
static inline bool sites_share_frame(const Site *a, const Site *b) {
    return a->function == b->function && a->inlined_at == b->inlined_at;
}

/* The site, or the one at which it was inlined, that shares its frame with `like`; or 0. */
static inline Id site_in_frame(const Experiment *experiment, Id site, const Site *like) {
    while (site && !sites_share_frame(&experiment->sites.at[site], like))
        site = experiment->sites.at[site].inlined_at;
    return site;
}

/* The place in the nest's order of the first block from `place` on that belongs to no inner loop.
 */
static inline uint32_t loop_own_place(const LoopNest *nest, uint32_t loop, uint32_t place) {
    while (place < nest->loops[loop].end_block && nest->innermost[nest->order[place]] != loop)
        place = nest->loops[nest->innermost[nest->order[place]]].end_block;
    return place;
}

#define FOR_EACH_OWN_BLOCK(block, nest, loop)                                             \
    for (uint32_t place_ = (nest)->loops[loop].first_block, block;                        \
         (place_ = loop_own_place(nest, loop, place_)) < (nest)->loops[loop].end_block && \
         (block = (nest)->order[place_], true);                                           \
         place_++)
#define FOR_EACH_OWN_INSTRUCTION(i, routine, loop)                \
    FOR_EACH_OWN_BLOCK (block_, (routine)->nest, loop)            \
        for (uint32_t i = (routine)->graph->blocks[block_].first; \
             i < (routine)->graph->blocks[block_].end; i++)
#define FOR_EACH_INNER_LOOP(inner, nest, loop)                         \
    for (uint32_t inner = (loop) + 1; inner < (nest)->loops[loop].end; \
         inner = (nest)->loops[inner].end)
