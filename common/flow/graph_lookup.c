/* Questions about the instructions of a finished graph. */
#include "common/flow/graph.h"

static const CodePart *part_at(const FlowGraph *graph, uint64_t address) {
    if (!graph->part_count)
        return nullptr;
    const CodePart *part = graph->parts;
    for (uint32_t count = graph->part_count; count > 1; count -= count / 2)
        part += part[count / 2].address <= address ? count / 2 : 0;
    return code_part_holds(part, address) ? part : nullptr;
}

uint32_t flow_graph_find(const FlowGraph *graph, uint64_t address) {
    if (!part_at(graph, address))
        return NO_INDEX;
    uint32_t found = 0;
    for (uint32_t count = graph->instruction_count; count > 1; count -= count / 2)
        found += graph->addresses[found + count / 2] <= address ? count / 2 : 0;
    return found;
}

uint32_t flow_graph_block_of(const FlowGraph *graph, uint32_t instruction) {
    uint32_t found = 0;
    for (uint32_t count = graph->block_count; count > 1; count -= count / 2)
        found += graph->blocks[found + count / 2].first <= instruction ? count / 2 : 0;
    return found;
}

const uint8_t *flow_graph_bytes(const FlowGraph *graph, uint32_t instruction, size_t *size) {
    uint64_t address = graph->addresses[instruction];
    const CodePart *part = part_at(graph, address);
    *size = part->size - (address - part->address);
    return part->bytes + (address - part->address);
}

Outline flow_graph_outline(const FlowGraph *graph, uint32_t instruction) {
    size_t size;
    const uint8_t *bytes = flow_graph_bytes(graph, instruction, &size);
    Outline outline;
    outline_decode(bytes, size, graph->addresses[instruction], &outline);
    return outline;
}

Instruction flow_graph_decode(const FlowGraph *graph, uint32_t instruction) {
    size_t size;
    const uint8_t *bytes = flow_graph_bytes(graph, instruction, &size);
    Instruction decoded;
    instruction_decode(bytes, size, graph->addresses[instruction], &decoded);
    return decoded;
}

/* A landing pad is never run into, but it may lie behind padding, which nothing reaches. */
bool flow_graph_follows_previous(const FlowGraph *graph, uint32_t instruction) {
    if (graph->incomplete)
        return false;
    const Block *block = &graph->blocks[flow_graph_block_of(graph, instruction)];
    if (instruction == block->first)
        return block->falls_in;
    Instruction previous = flow_graph_decode(graph, instruction - 1);
    if (previous.flags & INSTRUCTION_NO_OP &&
        !adjacency_count(&graph->predecessors, block - graph->blocks))
        return false;
    return !outline_is_call(&previous.outline);
}
