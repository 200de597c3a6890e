/* How self costs spread over the ranks of an MPI job. */
#pragma once

#include "analyzer/costs.h"

/* Over the kept ranks, those that never had the key included. */
typedef struct {
    uint64_t least, most; /* weights */
    double mean;
    int32_t most_rank;
} Spread;

/* By Id: whether the filters keep any thread of the run. Free it. */
bool *selection_runs(const Selection *selection);

/* One for each of `key_count` keys, or null unless several ranks are kept. `stack_keys` gives the
 * key of each stack; with null, every sample has key 0. Linear in the samples. Free it. */
Spread *spreads_new(const Selection *selection, const uint32_t *stack_keys, uint32_t key_count);
