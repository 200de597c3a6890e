#include "common/flow/graph.h"

#include "common/arithmetic.h"
#include "common/flow/jump_table.h"

enum {
    MAX_TABLE_ROUNDS = 4, /* a table may be found only through the cases of another */
    MAX_TABLE_SEARCHES = 4096,
    MAX_TABLE_ENTRIES = 1 << 20,
};

typedef enum {
    MARK_LEADER = 1 << 0,
    MARK_ENTERED = 1 << 1, /* by a jump, or from outside */
    MARK_NO_RETURN = 1 << 2,
    MARK_RESOLVED = 1 << 3, /* an indirect jump with known targets */
    MARK_PART_END = 1 << 4,
} Mark;

typedef struct {
    const FlowInput *input;
    FlowGraph *graph;
    Outline *outlines;
    uint8_t *marks;
    GArray *jumps;
    unsigned searches_left;
    size_t entries_left;
} Builder;

static int compare_parts(const void *a, const void *b) {
    return ORDER(((const CodePart *)a)->address, ((const CodePart *)b)->address);
}

static int compare_tables(const void *a, const void *b) {
    return ORDER(((const JumpTable *)a)->address, ((const JumpTable *)b)->address);
}

static int compare_jumps(const void *left, const void *right) {
    const KnownJump *a = left, *b = right;
    return a->from != b->from ? ORDER(a->from, b->from) : ORDER(a->to, b->to);
}

static bool parts_overlap(const CodePart *a, const CodePart *b) {
    return a->address - b->address < b->size || b->address - a->address < a->size;
}

static void take_parts(FlowGraph *graph, const FlowInput *input) {
    CodePart *parts = graph->parts = g_new(CodePart, input->part_count + 1);
    size_t count = 0;
    for (size_t i = 0; i < input->part_count; i++) {
        const CodePart *part = &input->parts[i];
        if (part->size && part->address <= UINT64_MAX - part->size &&
            (i == 0 || !parts_overlap(part, input->parts)))
            parts[count++] = *part;
    }
    qsort(parts, count, sizeof *parts, compare_parts);
    for (size_t i = 0; i < count; i++)
        if (!graph->part_count || !parts_overlap(&parts[i], &parts[graph->part_count - 1]))
            parts[graph->part_count++] = parts[i];
}

/* Compilers put no data among code, so a plain sweep also finds what only an exception reaches. */
static void sweep(Builder *builder) {
    FlowGraph *graph = builder->graph;
    size_t byte_count = 0;
    for (uint32_t i = 0; i < graph->part_count; i++)
        byte_count += graph->parts[i].size;
    builder->outlines = g_new(Outline, byte_count);
    builder->marks = g_new0(uint8_t, byte_count + 1);
    uint32_t count = 0;
    for (const CodePart *part = graph->parts; part < graph->parts + graph->part_count; part++) {
        builder->marks[count] |= MARK_LEADER | MARK_ENTERED;
        for (uint32_t at = 0; at < part->size; at += builder->outlines[count++].length)
            outline_decode(part->bytes + at, part->size - at, part->address + at,
                           &builder->outlines[count]);
        builder->marks[count - 1] |= MARK_PART_END;
    }
    graph->instruction_count = count;
    graph->addresses = g_new(uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        graph->addresses[i] = builder->outlines[i].address;
}

/* A jump into the midst of an instruction, as over a `lock` prefix, counts as one to its start. */
static void mark_target(Builder *builder, uint64_t address) {
    uint32_t to = flow_graph_find(builder->graph, address);
    if (to == NO_INDEX)
        return;
    builder->marks[to] |= MARK_LEADER | MARK_ENTERED;
    if (builder->outlines[to].address != address)
        builder->marks[to + 1] |= MARK_LEADER | MARK_ENTERED;
}

static void mark_direct_flow(Builder *builder) {
    const FlowInput *input = builder->input;
    for (uint32_t i = 0; i < builder->graph->instruction_count; i++) {
        const Outline *outline = &builder->outlines[i];
        if (outline->flow == FLOW_BRANCH || outline->flow == FLOW_JUMP ||
            outline->flow == FLOW_CALL)
            mark_target(builder, outline->target);
        if (!outline_is_call(outline))
            builder->marks[i + 1] |= outline->flow == FLOW_NEXT ? 0 : MARK_LEADER;
        else if (input->returns && !input->returns(input->context, outline))
            g_array_append_vals(builder->jumps, &(KnownJump){.from = outline->address}, 1);
    }
}

/* Sorts the jumps, and drops those that are repeated or do not fit the code. */
static void mark_known_jumps(Builder *builder) {
    g_array_sort(builder->jumps, compare_jumps);
    KnownJump *jumps = (KnownJump *)builder->jumps->data;
    guint kept = 0;
    for (guint i = 0; i < builder->jumps->len; i++) {
        uint32_t from = flow_graph_find(builder->graph, jumps[i].from);
        if (from == NO_INDEX || builder->outlines[from].address != jumps[i].from ||
            (kept && compare_jumps(&jumps[i], &jumps[kept - 1]) == 0))
            continue;
        if (!jumps[i].to && outline_is_call(&builder->outlines[from])) {
            builder->marks[from] |= MARK_NO_RETURN;
            builder->marks[from + 1] |= MARK_LEADER;
        } else if (jumps[i].to && builder->outlines[from].flow == FLOW_INDIRECT_JUMP) {
            builder->marks[from] |= MARK_RESOLVED;
            mark_target(builder, jumps[i].to);
        } else {
            continue;
        }
        jumps[kept++] = jumps[i];
    }
    g_array_set_size(builder->jumps, kept);
}

static void cut_blocks(Builder *builder) {
    FlowGraph *graph = builder->graph;
    uint32_t count = 0;
    for (uint32_t i = 0; i < graph->instruction_count; i++)
        count += builder->marks[i] & MARK_LEADER;
    graph->blocks = g_renew(Block, graph->blocks, count);
    graph->block_count = 0;
    for (uint32_t first = 0, end; first < graph->instruction_count; first = end) {
        for (end = first + 1; end < graph->instruction_count; end++)
            if (builder->marks[end] & MARK_LEADER)
                break;
        bool stops = builder->marks[end - 1] & MARK_NO_RETURN;
        graph->blocks[graph->block_count++] =
            (Block){.first = first,
                    .end = end,
                    .flow = stops ? FLOW_STOP : builder->outlines[end - 1].flow,
                    .falls_in = !(builder->marks[first] & MARK_ENTERED) &&
                                builder->outlines[first - 1].flow == FLOW_BRANCH};
    }
}

static void add_edge_to(const FlowGraph *graph, GArray *edges, uint32_t from, uint64_t address) {
    uint32_t instruction = flow_graph_find(graph, address);
    if (instruction == NO_INDEX)
        return;
    Edge edge = {from, flow_graph_block_of(graph, instruction)};
    if (!edges->len || memcmp(&edge, &g_array_index(edges, Edge, edges->len - 1), sizeof edge) != 0)
        g_array_append_val(edges, edge);
}

static void link_blocks(Builder *builder) {
    FlowGraph *graph = builder->graph;
    g_autoptr(GArray) edges = g_array_sized_new(FALSE, FALSE, sizeof(Edge), 2 * graph->block_count);
    guint next_jump = 0;
    for (uint32_t from = 0; from < graph->block_count; from++) {
        const Block *block = &graph->blocks[from];
        const Outline *last = &builder->outlines[block->end - 1];
        bool leaves = block->flow == FLOW_JUMP || block->flow == FLOW_INDIRECT_JUMP ||
                      block->flow == FLOW_RETURN || block->flow == FLOW_STOP;
        if (!leaves && !(builder->marks[block->end - 1] & MARK_PART_END))
            edges_add(edges, from, from + 1);
        if (block->flow == FLOW_JUMP || block->flow == FLOW_BRANCH)
            add_edge_to(graph, edges, from, last->target);
        for (; next_jump < builder->jumps->len; next_jump++) {
            const KnownJump *jump = &g_array_index(builder->jumps, KnownJump, next_jump);
            if (jump->from != last->address)
                break;
            if (jump->to)
                add_edge_to(graph, edges, from, jump->to);
        }
    }
    adjacency_clear(&graph->successors);
    adjacency_clear(&graph->predecessors);
    graph->successors = adjacency_new(edges, graph->block_count, false);
    graph->predecessors = adjacency_new(edges, graph->block_count, true);
}

static void make_blocks(Builder *builder) {
    mark_known_jumps(builder);
    cut_blocks(builder);
    link_blocks(builder);
}

static bool is_unresolved(const Builder *builder, uint32_t block) {
    const Block *it = &builder->graph->blocks[block];
    return it->flow == FLOW_INDIRECT_JUMP && !(builder->marks[it->end - 1] & MARK_RESOLVED);
}

/* Gives whether it found any. A table ends, at the latest, where the next begins. */
static bool read_jump_tables(Builder *builder) {
    g_autoptr(GArray) tables = g_array_new(FALSE, FALSE, sizeof(JumpTable));
    for (uint32_t block = 0; block < builder->graph->block_count && builder->searches_left; block++)
        if (is_unresolved(builder, block)) {
            builder->searches_left--;
            JumpTable table;
            if (jump_table_find(builder->graph, block, &table))
                g_array_append_val(tables, table);
        }
    g_array_sort(tables, compare_tables);
    bool found = false;
    uint64_t limit = UINT64_MAX;
    for (guint i = tables->len; i-- > 0;) {
        const JumpTable *table = &g_array_index(tables, JumpTable, i);
        if (i + 1 < tables->len && table[1].address != table->address)
            limit = table[1].address;
        found |= jump_table_read(table, limit, builder->graph, builder->input,
                                 &builder->entries_left, builder->jumps);
    }
    return found;
}

FlowGraph *flow_graph_new(const FlowInput *input) {
    FlowGraph *graph = g_new0(FlowGraph, 1);
    Builder builder = {.input = input,
                       .graph = graph,
                       .jumps = g_array_new(FALSE, FALSE, sizeof(KnownJump)),
                       .searches_left = MAX_TABLE_SEARCHES,
                       .entries_left = MAX_TABLE_ENTRIES};
    g_array_append_vals(builder.jumps, input->jumps, input->jump_count);
    take_parts(graph, input);
    sweep(&builder);
    mark_direct_flow(&builder);
    make_blocks(&builder);
    for (int round = 0; input->read && round < MAX_TABLE_ROUNDS && read_jump_tables(&builder);
         round++)
        make_blocks(&builder);

    graph->incomplete = !builder.entries_left;
    for (uint32_t block = 0; block < graph->block_count && !graph->incomplete; block++)
        graph->incomplete = is_unresolved(&builder, block) && !jump_is_tail_call(graph, block);
    uint32_t entry = input->part_count ? flow_graph_find(graph, input->parts->address) : NO_INDEX;
    graph->entry = entry == NO_INDEX ? 0 : flow_graph_block_of(graph, entry);
    graph->jump_count = builder.jumps->len;
    graph->jumps = (KnownJump *)g_array_free(builder.jumps, FALSE);
    g_free(builder.outlines);
    g_free(builder.marks);
    return graph;
}

void flow_graph_free(FlowGraph *graph) {
    if (!graph)
        return;
    adjacency_clear(&graph->successors);
    adjacency_clear(&graph->predecessors);
    g_free(graph->parts);
    g_free(graph->addresses);
    g_free(graph->blocks);
    g_free(graph->jumps);
    g_free(graph);
}
