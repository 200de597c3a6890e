#include "collector/code/graphs.h"

/* More would hold the collector up until samples are lost. */
enum { MAX_FUNCTION_BYTES = 4 << 20 };

struct Graphs {
    GHashTable *binaries; /* Binary to a table from the start of a part to its FlowGraph */
    GHashTable *nests;    /* FlowGraph to LoopNest */
};

Graphs *graphs_new(void) {
    Graphs *graphs = g_new(Graphs, 1);
    graphs->binaries =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_hash_table_unref);
    graphs->nests =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)loop_nest_free);
    return graphs;
}

void graphs_free(Graphs *graphs) {
    if (!graphs)
        return;
    g_hash_table_unref(graphs->nests);
    g_hash_table_unref(graphs->binaries);
    g_free(graphs);
}

static bool find_part(Binary *binary, uint64_t address, CodePart *part) {
    return binary_code_part(binary, address, part) && part->size <= MAX_FUNCTION_BYTES;
}

static FlowGraph *build(Binary *binary, const CodePart *parts, size_t count) {
    return flow_graph_new(
        &(FlowInput){.parts = parts, .part_count = count, .read = binary_read, .context = binary});
}

/* A tail call goes to a start; only a part of the same function jumps further in. */
static bool jumps_within(const CodePart *from, const CodePart *to) {
    Outline outline;
    for (uint32_t at = 0; at < from->size; at += outline.length) {
        outline_decode(from->bytes + at, from->size - at, from->address + at, &outline);
        if ((outline.flow == FLOW_JUMP || outline.flow == FLOW_BRANCH) &&
            outline.target != to->address && code_part_holds(to, outline.target))
            return true;
    }
    return false;
}

/* Adds the code that `graph` jumps to and that is part of the same function; gives the new count.
 * Nothing cheap tells a hot part from a cold one, but the edges are the same either way. */
static size_t add_other_parts(Binary *binary, const FlowGraph *graph, CodePart *parts) {
    size_t count = 1;
    uint64_t refused = 0;
    for (uint32_t block = 0; block < graph->block_count && count < MAX_PARTS; block++) {
        uint8_t flow = graph->blocks[block].flow;
        if ((flow != FLOW_JUMP && flow != FLOW_BRANCH) ||
            adjacency_count(&graph->successors, block) > (flow == FLOW_BRANCH))
            continue;
        uint64_t target = flow_graph_outline(graph, graph->blocks[block].end - 1).target;
        bool known = false;
        for (size_t i = 0; i < count; i++)
            known |= code_part_holds(&parts[i], target);
        CodePart other;
        if (known || !find_part(binary, target, &other) || other.address == refused)
            continue;
        if (jumps_within(&other, parts) || (target != other.address && other.size > parts->size))
            parts[count++] = other;
        else
            refused = other.address;
    }
    return count;
}

static FlowGraph *build_function(Binary *binary, const CodePart *part) {
    CodePart parts[MAX_PARTS] = {*part};
    FlowGraph *graph = build(binary, parts, 1);
    size_t count = add_other_parts(binary, graph, parts);
    if (count == 1)
        return graph;
    flow_graph_free(graph);
    return build(binary, parts, count);
}

const FlowGraph *graphs_find(Graphs *graphs, Binary *binary, uint64_t address) {
    GHashTable *by_start = g_hash_table_lookup(graphs->binaries, binary);
    if (!by_start) {
        by_start =
            g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)flow_graph_free);
        g_hash_table_insert(graphs->binaries, binary, by_start);
    }
    CodePart part;
    if (!find_part(binary, address, &part))
        return nullptr;
    FlowGraph *graph = g_hash_table_lookup(by_start, GSIZE_TO_POINTER(part.address));
    if (!graph) {
        graph = build_function(binary, &part);
        g_hash_table_insert(by_start, GSIZE_TO_POINTER(part.address), graph);
    }
    return flow_graph_find(graph, address) == NO_INDEX ? nullptr : graph;
}

const LoopNest *graphs_nest(Graphs *graphs, const FlowGraph *graph) {
    LoopNest *nest = g_hash_table_lookup(graphs->nests, graph);
    if (!nest) {
        nest = loop_nest_new(&graph->successors, graph->block_count, graph->entry);
        g_hash_table_insert(graphs->nests, (void *)graph, nest);
    }
    return nest;
}
