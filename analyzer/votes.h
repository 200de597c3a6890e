/* Adds up weights by Id, to find the heaviest. */
#pragma once

#include <glib.h>

#include "common/experiment/schema.h"

/* Starts as all zeros. */
typedef struct {
    GHashTable *weights;
    Id leader;
    uint64_t total;
} Votes;

static inline uint64_t votes_for(const Votes *votes, Id id) {
    return votes->weights ? (uintptr_t)g_hash_table_lookup(votes->weights, GUINT_TO_POINTER(id))
                          : 0;
}

static inline void votes_add(Votes *votes, Id id, uint64_t weight) {
    if (!votes->weights)
        votes->weights = g_hash_table_new(nullptr, nullptr);
    uint64_t sum = votes_for(votes, id) + weight;
    g_hash_table_insert(votes->weights, GUINT_TO_POINTER(id), (void *)(uintptr_t)sum);
    if (sum > votes_for(votes, votes->leader))
        votes->leader = id;
    votes->total += weight;
}

static inline void votes_clear(Votes *votes) {
    g_clear_pointer(&votes->weights, g_hash_table_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Votes, votes_clear)
