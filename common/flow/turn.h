/* One turn of a machine loop, run on formulas instead of numbers. */
#pragma once

#include "common/flow/formula.h"
#include "common/flow/graph.h"
#include "common/flow/loops.h"

/* A register, or memory at a fixed address, as a spilled variable is. The PC's place holds how far
 * the code lies above the graph's addresses. */
typedef struct {
    Access slot;   /* for the places after the registers */
    bool written;  /* within the loop */
    FormulaId end; /* what it holds when the next turn begins */
} Place;

typedef struct {
    uint32_t instruction;
    Access access;
    FormulaId address;
} TurnAccess;

typedef struct {
    Formulas *formulas;
    GArray *places;   /* of Place */
    GArray *accesses; /* of TurnAccess: of the loop's own blocks, loads of slots left out */
    bool has_call;
} Turn;

/* null if the loop is irreducible, or so large that no one access would matter. */
Turn *turn_new(const FlowGraph *graph, const LoopNest *nest, uint32_t loop);
void turn_free(Turn *turn);

static inline Place *turn_place(const Turn *turn, uint32_t place) {
    return &g_array_index(turn->places, Place, place);
}
