/* Builds the graph, the loops and the strides of any bytes, and checks what the headers promise. */
#include "common/cursor.h"
#include "common/flow/induction.h"
#include "tests/fuzz/fuzz.h"

enum { CODE_ADDRESS = 0x1000, JUMP_LIMIT = 4 };

/* Tables may lie anywhere: every address holds some of the input. */
static const uint8_t *read_constants(void *context, uint64_t address, size_t *size) {
    const CodePart *whole = context;
    size_t offset = (address - whole->address) % whole->size;
    *size = whole->size - offset;
    return whole->bytes + offset;
}

static bool call_returns(void *, const Outline *call) {
    return call->target % 5;
}

static bool read_slot(const void *, const Access *slot, void *value) {
    memset(value, 0x80, slot->size);
    return true;
}

static void check_graph(const FlowGraph *graph) {
    for (uint32_t i = 0; i < graph->instruction_count; i++) {
        const Block *block = &graph->blocks[flow_graph_block_of(graph, i)];
        g_assert(block->first <= i && i < block->end);
        g_assert_cmpuint(flow_graph_find(graph, graph->addresses[i]), ==, i);
        g_assert(i || !flow_graph_follows_previous(graph, i));
        flow_graph_decode(graph, i);
    }
}

static void check_loops(const FlowGraph *graph) {
    g_autoptr(LoopNest) nest = loop_nest_new(&graph->successors, graph->block_count, graph->entry);
    for (uint32_t block = 0; block < graph->block_count; block++)
        g_assert_cmpuint(nest->order[nest->place[block]], ==, block);
    Registers registers = {};
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        registers_set(&registers, number, UINT64_C(1) << (63 - 3 * number));
    for (uint32_t number = 1; number < nest->loop_count; number++) {
        const Loop *loop = &nest->loops[number];
        g_assert(loop->parent < number && loop_holds_loop(nest, loop->parent, number));
        g_assert_cmpuint(nest->order[loop->first_block], ==, loop->header);
        g_autoptr(Induction) induction = induction_new(graph, nest, number);
        for (uint32_t i = 0; induction && i < induction->stream_count; i++)
            induction_evaluate(induction, induction->streams[i].step,
                               &(ThreadState){&registers, read_slot, nullptr, 0}, &(int64_t){});
    }
}

/* A word of choices, the known jumps, and then the code. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Cursor cursor = cursor_over(bytes, size);
    uint32_t choices = cursor_u32(&cursor);
    uint64_t address = choices >> 3 & 1 ? -(uint64_t)(choices >> 24) : CODE_ADDRESS;
    KnownJump jumps[JUMP_LIMIT];
    for (size_t i = 0; i < choices % JUMP_LIMIT; i++) {
        uint32_t ends = cursor_u32(&cursor);
        jumps[i] = (KnownJump){address + (ends & 0xffff), ends >> 16 ? address + (ends >> 16) : 0};
    }
    if (cursor.failed || !cursor_left(&cursor))
        return 0;
    CodePart whole = {address, cursor.at, cursor_left(&cursor)};
    uint32_t cold = MIN(choices >> 8 & 0xff, whole.size);
    const CodePart parts[] = {
        {address, whole.bytes, whole.size - cold},
        {address + (int8_t)(choices >> 16) * UINT64_C(16), whole.bytes + whole.size - cold, cold}};
    FlowInput input = {parts, cold ? 2 : 1, jumps, choices % JUMP_LIMIT, .context = &whole};
    if (!(choices >> 2 & 1)) {
        input.read = read_constants;
        input.returns = call_returns;
    }
    g_autoptr(FlowGraph) graph = flow_graph_new(&input);
    check_graph(graph);
    check_loops(graph);
    return 0;
}
