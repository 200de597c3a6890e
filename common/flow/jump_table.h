/* Finds the table behind an indirect jump, by reading back through the code that leads to it. */
#pragma once

#include "common/flow/graph.h"

typedef struct {
    uint64_t from; /* the jump */
    uint64_t address;
    uint64_t origin;      /* what entries are relative to */
    uint32_t entry_count; /* 0 if no check of the index was found */
    uint8_t entry_bytes;
} JumpTable;

/* For the indirect jump that ends `block`. */
bool jump_table_find(const FlowGraph *graph, uint32_t block, JumpTable *table);

/* Adds a KnownJump for each entry that lies before `limit` and leads to an instruction of the
 * graph; false if there is none. Reads at most `*budget` entries, and takes them off it. */
bool jump_table_read(const JumpTable *table, uint64_t limit, const FlowGraph *graph,
                     const FlowInput *input, size_t *budget, GArray *jumps);

/* Whether the indirect jump that ends `block` is seen to leave the function. */
bool jump_is_tail_call(const FlowGraph *graph, uint32_t block);
