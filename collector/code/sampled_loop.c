#include "collector/code/sampled_loop.h"

#include <string.h>

uint32_t sampled_loop_at(const SampledLoop *loop, uint64_t address) {
    uint32_t instruction = flow_graph_find(loop->graph, address - loop->mapping->bias);
    return instruction == NO_INDEX
               ? 0
               : loop->nest->innermost[flow_graph_block_of(loop->graph, instruction)];
}

bool sampled_loop_find(Recorder *recorder, const LiveThread *thread, const RawSample *raw,
                       SampledLoop *loop) {
    /* A precise event's registers are those of a later instant than its address. */
    if (!registers_has(&raw->user.registers, REGISTER_PC) || raw->exact_ip)
        return false;
    uint64_t address = raw->user.registers.value[REGISTER_PC];
    const Mapping *mapping = address_space_find(thread->process->space, address);
    if (!mapping || !mapping->binary)
        return false;
    const FlowGraph *graph =
        graphs_find(recorder->graphs, mapping->binary, address - mapping->bias);
    if (!graph)
        return false;
    *loop = (SampledLoop){.graph = graph,
                          .nest = graphs_nest(recorder->graphs, graph),
                          .mapping = mapping,
                          .thread = thread,
                          .snapshot = &raw->user,
                          .live = recorder->live};
    loop->number = sampled_loop_at(loop, address);
    return loop->number;
}

/* A function that calls none keeps locals below the stack pointer, where the sample's copy does
 * not reach. They are read now, if what it saved on entry shows that it is still the last called.
 */
static bool read_red_zone(const SampledLoop *loop, const Access *slot, uint64_t depth,
                          void *value) {
    const Snapshot *snapshot = loop->snapshot;
    size_t saved = slot->base == REGISTER_FP ? FRAME_LINK_BYTES : MAX_SAVED_BYTES;
    uint8_t now[STACK_RED_ZONE_BYTES + MAX_SAVED_BYTES];
    uint64_t start = snapshot->registers.value[REGISTER_SP] - depth;
    if (!loop->live || snapshot->stack_size < saved ||
        live_thread_read(loop->thread, start, now, depth + saved) != depth + saved ||
        memcmp(now + depth, snapshot->stack, saved) != 0)
        return false;
    memcpy(value, now, slot->size);
    return true;
}

/* Locals come from the sample's copy of the stack. A global is read now, a moment later. */
static bool read_slot(const void *context, const Access *slot, void *value) {
    const SampledLoop *loop = context;
    const Snapshot *snapshot = loop->snapshot;
    uint64_t address;
    if (!access_address(slot, &snapshot->registers, &address))
        return false;
    if (slot->base == OPERAND_NONE)
        return loop->live && live_thread_read(loop->thread, address + loop->mapping->bias, value,
                                              slot->size) == slot->size;
    uint64_t offset = address - snapshot->registers.value[REGISTER_SP];
    if (offset && -offset <= STACK_RED_ZONE_BYTES)
        return read_red_zone(loop, slot, -offset, value);
    return snapshot_read(snapshot, address, value, slot->size);
}

bool sampled_loop_evaluate(const SampledLoop *loop, const Induction *induction, FormulaId formula,
                           int64_t *value) {
    ThreadState now = {&loop->snapshot->registers, read_slot, loop, loop->mapping->bias};
    return induction_evaluate(induction, formula, &now, value);
}
