#include "common/flow/adjacency.h"

Adjacency adjacency_new(const GArray *edges, uint32_t node_count, bool reversed) {
    const Edge *all = (const Edge *)edges->data;
    uint32_t *start = g_new0(uint32_t, (size_t)node_count + 1 + edges->len);
    Adjacency adjacency = {.start = start, .to = start + node_count + 1};
    for (guint i = 0; i < edges->len; i++)
        start[reversed ? all[i].to : all[i].from]++;
    for (uint32_t node = 0; node < node_count; node++)
        start[node + 1] += start[node];
    for (guint i = edges->len; i-- > 0;) {
        Edge edge = reversed ? (Edge){all[i].to, all[i].from} : all[i];
        adjacency.to[--start[edge.from]] = edge.to;
    }
    return adjacency;
}

void adjacency_clear(Adjacency *adjacency) {
    g_free(adjacency->start);
    *adjacency = (Adjacency){};
}
