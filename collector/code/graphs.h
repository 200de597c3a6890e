/* The control-flow graphs of sampled functions, each built once, when it is first asked for. */
#pragma once

#include "collector/binary/binary.h"
#include "common/flow/graph.h"
#include "common/flow/loops.h"

typedef struct Graphs Graphs;

Graphs *graphs_new(void);
void graphs_free(Graphs *graphs);

/* The graph of the function that holds the binary's own `address`, with its jump tables and the
 * `.cold` parts that lead back into it; or null. Valid for as long as `graphs` and `binary`. */
const FlowGraph *graphs_find(Graphs *graphs, Binary *binary, uint64_t address);
/* The loops of one of its graphs, valid for as long. */
const LoopNest *graphs_nest(Graphs *graphs, const FlowGraph *graph);
