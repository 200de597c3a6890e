#include "common/flow/jump_table.h"

#include <string.h>

enum {
    MAX_DEPTH = 8,      /* of copies and sums between a jump and its table */
    MAX_DECODED = 4096, /* instructions looked at for one jump */
    MAX_CHECK_DISTANCE = 12,
    MAX_EPILOGUE_DISTANCE = 8,
    MAX_ENTRIES = 1 << 16,
};

typedef struct {
    const FlowGraph *graph;
    unsigned budget;
} Search;

/* A register's value: `constant`, plus the table entry that instruction `load` read, if any. */
typedef struct {
    uint64_t constant, table;
    uint32_t load;
    uint8_t entry_bytes;
    bool known;
} Value;

static uint32_t last_write_in(Search *search, uint32_t first, uint32_t end, uint8_t number) {
    for (uint32_t i = end; i > first && search->budget; i--) {
        search->budget--;
        Instruction instruction = flow_graph_decode(search->graph, i - 1);
        if (instruction_writes(&instruction, number))
            return i - 1;
    }
    return NO_INDEX;
}

/* The nearest write on any path. A table's address is often loaded once, ahead of a loop. */
static uint32_t last_write(Search *search, uint32_t before, uint8_t number) {
    const FlowGraph *graph = search->graph;
    uint32_t block = flow_graph_block_of(graph, before);
    uint32_t found = last_write_in(search, graph->blocks[block].first, before, number);
    if (found != NO_INDEX)
        return found;
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof block);
    g_array_append_val(queue, block);
    for (guint next = 0; next < queue->len; next++)
        FOR_EACH_NEIGHBOUR (from, graph->predecessors, g_array_index(queue, uint32_t, next)) {
            if (!g_hash_table_add(seen, GUINT_TO_POINTER(*from)))
                continue;
            found =
                last_write_in(search, graph->blocks[*from].first, graph->blocks[*from].end, number);
            if (found != NO_INDEX || !search->budget)
                return found;
            g_array_append_vals(queue, from, 1);
        }
    return NO_INDEX;
}

static Value value_before(Search *search, uint32_t at, uint8_t number, unsigned depth);

/* The entry that instruction `at` reads: one of the access's registers is an index. */
static Value entry_of(Search *search, uint32_t at, const Access *access, unsigned depth) {
    if (access->index == OPERAND_NONE || (access->size != 4 && access->size != 8))
        return (Value){};
    Value base = value_before(search, at, access->base, depth);
    if (!base.known && access->scale == 1)
        base = value_before(search, at, access->index, depth);
    else if (access->scale != 1 && access->scale != access->size)
        return (Value){};
    return (Value){.known = base.known && !base.entry_bytes,
                   .table = base.constant + (uint64_t)access->displacement,
                   .entry_bytes = access->size,
                   .load = at};
}

static Value value_before(Search *search, uint32_t at, uint8_t number, unsigned depth) {
    if (number == OPERAND_NONE)
        return (Value){.known = true};
    uint32_t writer = at;
    if (depth == MAX_DEPTH ||
        (number != OPERAND_MEMORY && (writer = last_write(search, at, number)) == NO_INDEX))
        return (Value){};
    Instruction instruction = flow_graph_decode(search->graph, writer);
    if (number == OPERAND_MEMORY)
        return entry_of(search, at, &instruction.accesses[0], depth + 1);

    const Effect *effect = &instruction.effect;
    if (effect->kind != EFFECT_SUM || effect->to != number ||
        (effect->second != OPERAND_NONE && effect->scale != 1))
        return (Value){};
    Value first = value_before(search, writer, effect->first, depth + 1);
    Value second = first.known ? value_before(search, writer, effect->second, depth + 1) : first;
    if (!second.known || (first.entry_bytes && second.entry_bytes))
        return (Value){};
    Value sum = first.entry_bytes ? first : second;
    sum.constant = first.constant + second.constant + (uint64_t)effect->constant;
    return sum;
}

/* The number of entries that a range check or a mask just before `load` allows, or 0. */
static uint32_t checked_count(const FlowGraph *graph, uint32_t load) {
    uint32_t block = flow_graph_block_of(graph, load), at = load;
    Instruction loading = flow_graph_decode(graph, load);
    uint8_t index = loading.accesses[0].index;
    uint16_t test = 0;
    for (unsigned distance = 0; distance < MAX_CHECK_DISTANCE; distance++) {
        if (at == graph->blocks[block].first) {
            if (!adjacency_count(&graph->predecessors, block))
                break;
            block = adjacency_first(&graph->predecessors, block);
            at = graph->blocks[block].end;
        }
        Instruction instruction = flow_graph_decode(graph, --at);
        const Effect *effect = &instruction.effect;
        if (instruction.outline.flow == FLOW_BRANCH) {
            if (test || !(test = instruction.flags & (INSTRUCTION_IF_ABOVE | INSTRUCTION_IF_BELOW)))
                break;
        }
        bool checks = test && effect->kind == EFFECT_COMPARE && effect->second == OPERAND_NONE;
        if (checks || (!test && effect->kind == EFFECT_MASK && effect->to == index)) {
            uint64_t count = effect->bytes == 1 ? (uint8_t)effect->constant : effect->constant;
            return count < MAX_ENTRIES ? count + (test != INSTRUCTION_IF_BELOW) : 0;
        }
        if (effect->to == index && effect->first < REGISTER_COUNT)
            index = effect->first;
    }
    return 0;
}

bool jump_table_find(const FlowGraph *graph, uint32_t block, JumpTable *table) {
    uint32_t at = graph->blocks[block].end - 1;
    Instruction jump = flow_graph_decode(graph, at);
    if (!jump.reads)
        return false;
    Search search = {.graph = graph, .budget = MAX_DECODED};
    uint8_t operand = jump.access_count ? OPERAND_MEMORY : __builtin_ctz(jump.reads);
    Value target = value_before(&search, at, operand, 0);
    if (!target.known || !target.entry_bytes)
        return false;
    *table = (JumpTable){.from = jump.outline.address,
                         .address = target.table,
                         .origin = target.constant,
                         .entry_count = checked_count(graph, target.load),
                         .entry_bytes = target.entry_bytes};
    return true;
}

static uint64_t entry_target(const JumpTable *table, const uint8_t *entry) {
    int32_t narrow;
    uint64_t wide;
    memcpy(table->entry_bytes == 4 ? (void *)&narrow : (void *)&wide, entry, table->entry_bytes);
    return table->origin + (table->entry_bytes == 4 ? (uint64_t)narrow : wide);
}

/* Where the index is not checked, what follows the table may by chance look like more entries. So
 * such a table ends with its last entry that leads to what was a block already. */
bool jump_table_read(const JumpTable *table, uint64_t limit, const FlowGraph *graph,
                     const FlowInput *input, size_t *budget, GArray *jumps) {
    size_t size = 0;
    const uint8_t *entries = input->read(input->context, table->address, &size);
    size_t count = entries ? MIN(size, limit - table->address) / table->entry_bytes : 0;
    count = MIN(count, table->entry_count ? table->entry_count : MAX_ENTRIES);
    guint first = jumps->len, certain = first;
    for (size_t i = 0; i < count && *budget; i++, --*budget) {
        KnownJump jump = {table->from, entry_target(table, entries + i * table->entry_bytes)};
        uint32_t to = flow_graph_find(graph, jump.to);
        if (jump.to && to != NO_INDEX && graph->addresses[to] == jump.to) {
            g_array_append_val(jumps, jump);
            const Block *block = &graph->blocks[flow_graph_block_of(graph, to)];
            if (table->entry_count || block->first == to)
                certain = jumps->len;
        } else if (!table->entry_count) {
            break;
        }
    }
    g_array_set_size(jumps, certain);
    return certain > first;
}

/* It goes through a fixed slot, or the frame has just been taken down, or there is no code that it
 * alone could reach. */
bool jump_is_tail_call(const FlowGraph *graph, uint32_t block) {
    uint32_t first = graph->blocks[block].first, at = graph->blocks[block].end - 1;
    if (flow_graph_outline(graph, at).target || graph->block_count == 1)
        return true;
    for (unsigned distance = 0; distance < MAX_EPILOGUE_DISTANCE && at > first; distance++) {
        Instruction instruction = flow_graph_decode(graph, --at);
        if (instruction_writes(&instruction, REGISTER_SP))
            return instruction.stack_change > 0 || instruction.effect.constant > 0 ||
                   instruction_writes(&instruction, REGISTER_FP);
    }
    return false;
}
