/* The basic blocks and control-flow graph of one function. Its bytes and jumps may hold anything:
 * there is always a graph, made in n log n time. */
#pragma once

#include "common/flow/adjacency.h"
#include "common/isa/instruction.h"

/* The most that the collector looks for in one function. */
enum { MAX_PARTS = 8 };

typedef struct {
    uint64_t address;
    const uint8_t *bytes; /* borrowed for as long as the graph */
    uint32_t size;
} CodePart;

static inline bool code_part_holds(const CodePart *part, uint64_t address) {
    return address - part->address < part->size;
}

/* A target of the indirect jump at `from`; with `to` 0, the call at `from` does not return. */
typedef struct {
    uint64_t from, to;
} KnownJump;

typedef struct {
    /* The function is entered at the start of the first; the others are its `.cold` parts. One
     * that overlaps another is left out. */
    const CodePart *parts;
    size_t part_count;
    const KnownJump *jumps;
    size_t jump_count;
    /* Either may be null. With them, the builder finds more jumps itself. `read` gives the
     * constant bytes from `address` on, or null; `returns` is asked about each call. */
    const uint8_t *(*read)(void *context, uint64_t address, size_t *size);
    bool (*returns)(void *context, const Outline *call);
    void *context;
} FlowInput;

/* A call ends a block only if it does not return. */
typedef struct {
    uint32_t first, end; /* its instructions */
    uint8_t flow;        /* of the last; FLOW_STOP for a call that does not return */
    bool falls_in;       /* is entered only from the instruction before it, which is no call */
} Block;

/* Instructions and blocks are numbered from 0 in order of address, and cover every byte. */
typedef struct {
    CodePart *parts;
    uint64_t *addresses; /* of each instruction */
    Block *blocks;
    KnownJump *jumps; /* given and found */
    uint32_t part_count, instruction_count, block_count, jump_count;
    uint32_t entry;                     /* a block */
    Adjacency successors, predecessors; /* each once; a branch's next block comes first */
    bool incomplete; /* an indirect jump may go to places in the function that are not known */
} FlowGraph;

FlowGraph *flow_graph_new(const FlowInput *input);
void flow_graph_free(FlowGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FlowGraph, flow_graph_free)

/* The instruction that holds `address`, or NO_INDEX. */
uint32_t flow_graph_find(const FlowGraph *graph, uint64_t address);
uint32_t flow_graph_block_of(const FlowGraph *graph, uint32_t instruction);
/* The bytes from an instruction to the end of its part. */
const uint8_t *flow_graph_bytes(const FlowGraph *graph, uint32_t instruction, size_t *size);
Outline flow_graph_outline(const FlowGraph *graph, uint32_t instruction);
Instruction flow_graph_decode(const FlowGraph *graph, uint32_t instruction);

/* Whether `instruction - 1` is certain to have run just before `instruction`: nothing jumps or
 * returns to it. Ask again of that one to go further back, also past branches not taken. */
bool flow_graph_follows_previous(const FlowGraph *graph, uint32_t instruction);
