/* Basic blocks in reports. People know a block by its number in its function, from 1. */
#pragma once

#include "analyzer/code/code_index.h"

/* Keyed by `first_block` or `first_instruction` of the routine, plus the number within it. */
Costs *costs_by_block(const Selection *selection);
Costs *costs_by_instruction(const Selection *selection);

/* The site that most of a block's instructions have; 0 if none has a line. */
Id block_site(const Routine *routine, uint32_t block);
/* How many machine loops lie around it. */
static inline uint32_t block_loop_depth(const Routine *routine, uint32_t block) {
    return routine->nest->loops[routine->nest->innermost[block]].depth;
}
