/* The edges of a directed graph, listed by node. Nodes are numbered from 0. */
#pragma once

#include <glib.h>
#include <stdint.h>

constexpr uint32_t NO_INDEX = UINT32_MAX;

typedef struct {
    uint32_t from, to;
} Edge;

/* The neighbours of node n are `to[start[n]]` up to `to[start[n + 1]]`. */
typedef struct {
    uint32_t *start, *to;
} Adjacency;

/* From an array of Edge, whose order it keeps; `reversed` lists each under its `to`. */
Adjacency adjacency_new(const GArray *edges, uint32_t node_count, bool reversed);
void adjacency_clear(Adjacency *adjacency);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Adjacency, adjacency_clear)

static inline void edges_add(GArray *edges, uint32_t from, uint32_t to) {
    g_array_append_vals(edges, &(Edge){from, to}, 1);
}

static inline uint32_t adjacency_count(const Adjacency *adjacency, uint32_t node) {
    return adjacency->start[node + 1] - adjacency->start[node];
}

static inline uint32_t adjacency_first(const Adjacency *adjacency, uint32_t node) {
    return adjacency->to[adjacency->start[node]];
}

#define FOR_EACH_NEIGHBOUR(neighbour, adjacency, node)                         \
    for (const uint32_t *neighbour = (adjacency).to + (adjacency).start[node]; \
         neighbour < (adjacency).to + (adjacency).start[(node) + 1]; neighbour++)
