#include "collector/access/plan.h"

#include "common/experiment/sample_records.h"

typedef enum {
    METHOD_NONE,
    METHOD_DIRECT, /* the sampled registers are those that the access used */
    METHOD_REWIND,
    METHOD_IN_STRING,    /* amid a repeated string instruction */
    METHOD_AFTER_STRING, /* its base has moved one element past the last access */
} Method;

struct Plan {
    uint64_t instruction;
    Access access;
    uint8_t flags;
    uint8_t method;
    uint8_t counter; /* the register that counts a string's repeats, or OPERAND_NONE */
    uint8_t trail_count;
    Instruction trail[]; /* ends with the instruction; only a fused branch can have run since */
};

/* The instruction that is certain to have run just before `index`, or NO_INDEX. */
static uint32_t run_before(const FlowGraph *graph, uint32_t index) {
    if (flow_graph_follows_previous(graph, index))
        return index - 1;
    uint32_t block = flow_graph_block_of(graph, index);
    if (graph->incomplete || block == graph->entry || graph->blocks[block].first != index ||
        adjacency_count(&graph->predecessors, block) != 1 ||
        flow_graph_decode(graph, index).flags & INSTRUCTION_LANDING)
        return NO_INDEX;
    uint32_t last = graph->blocks[graph->predecessors.to[graph->predecessors.start[block]]].end - 1;
    Outline jump = flow_graph_outline(graph, last);
    bool jumps_here = (jump.flow == FLOW_BRANCH || jump.flow == FLOW_JUMP) &&
                      jump.target == graph->addresses[index];
    return jumps_here ? last : NO_INDEX;
}

/* A comparison and its branch retire as one, so a wait for the comparison's memory shows after the
 * branch. */
static uint32_t unfuse(const FlowGraph *graph, uint32_t index) {
    if (flow_graph_outline(graph, index).flow != FLOW_BRANCH ||
        !flow_graph_follows_previous(graph, index))
        return index;
    Instruction previous = flow_graph_decode(graph, index - 1);
    bool tests_memory = previous.access_count == 1 && !previous.writes && !previous.vector_bits &&
                        !(previous.accesses[0].flags & ACCESS_WRITE);
    return tests_memory ? index - 1 : index;
}

static uint32_t culprit_of(const FlowGraph *graph, uint32_t index, Stop stop) {
    if (stop == STOP_EXACT)
        return index;
    bool adjoins = false;
    Instruction previous = {};
    if (index > 0) {
        previous = flow_graph_decode(graph, index - 1);
        adjoins = outline_end(&previous.outline) == graph->addresses[index] &&
                  previous.outline.flow == FLOW_NEXT;
    }
    if (stop == STOP_KERNEL)
        return adjoins && previous.flags & INSTRUCTION_SYSTEM_CALL ? index - 1 : NO_INDEX;
    if (flow_graph_decode(graph, index).flags & INSTRUCTION_REPEATED)
        return index;
    /* A direct jump touches no memory, so a trap at its target came from the instruction above. */
    if (stop == STOP_TRAP)
        return adjoins && previous.access_count ? index - 1 : NO_INDEX;
    uint32_t before = run_before(graph, index);
    return before == NO_INDEX ? NO_INDEX : unfuse(graph, before);
}

/* Of a copy from memory to memory, the store; but never a push's, which only touches the stack. */
static Access main_access(const Instruction *instruction) {
    const Access *last = &instruction->accesses[instruction->access_count - 1];
    bool is_store = (last->flags & (ACCESS_WRITE | ACCESS_STACK)) == ACCESS_WRITE;
    return is_store ? *last : instruction->accesses[0];
}

static uint8_t repeat_counter(const Instruction *instruction) {
    uint32_t candidates = instruction->reads & instruction->writes;
    for (unsigned i = 0; i < instruction->access_count; i++)
        candidates &= ~(UINT32_C(1) << instruction->accesses[i].base);
    return __builtin_popcount(candidates) == 1 ? __builtin_ctz(candidates) : OPERAND_NONE;
}

/* The calling convention has strings run upwards unless the function itself turns them round. */
static bool may_run_downwards(const FlowGraph *graph) {
    for (uint32_t i = 0; i < graph->instruction_count; i++)
        if (flow_graph_decode(graph, i).flags & INSTRUCTION_REVERSES)
            return true;
    return false;
}

static bool same_operand(const Access *a, const Access *b) {
    return a->displacement == b->displacement && a->base == b->base && a->index == b->index &&
           a->scale == b->scale && a->size == b->size && a->address_bytes == b->address_bytes &&
           !((a->flags | b->flags) & ~(ACCESS_READ | ACCESS_WRITE | ACCESS_PC_RELATIVE));
}

static bool loads_from_frame(const Instruction *instruction, unsigned number) {
    const Effect *effect = &instruction->effect;
    return effect->kind == EFFECT_SUM && effect->to == number && effect->first == OPERAND_MEMORY &&
           effect->second == OPERAND_NONE && instruction->accesses->base == REGISTER_FP &&
           instruction->accesses->index == OPERAND_NONE;
}

/* In `x += y` the load takes the wait, so samples alone would never show the writer. Unoptimised
 * code fetches the base anew from its frame before each access. */
static bool is_stored_back(const FlowGraph *graph, uint32_t index, const Access *load) {
    const Block *block = &graph->blocks[flow_graph_block_of(graph, index)];
    Instruction fetch = flow_graph_decode(graph, index - (index > block->first));
    bool has_base = true, can_fetch = index > block->first && loads_from_frame(&fetch, load->base);
    for (uint32_t end = MIN(block->end, index + MAX_TRAIL); index < end; index++) {
        Instruction next = flow_graph_decode(graph, index);
        bool stores = next.access_count && next.accesses[0].flags & ACCESS_WRITE;
        if (stores && has_base && same_operand(next.accesses, load))
            return true;
        can_fetch &= !stores && !instruction_writes(&next, REGISTER_FP);
        if (instruction_writes(&next, load->base))
            has_base = can_fetch && loads_from_frame(&next, load->base) &&
                       same_operand(next.accesses, fetch.accesses);
        if (next.outline.flow != FLOW_NEXT || instruction_writes(&next, load->index))
            break;
    }
    return false;
}

static Method method_for(const FlowGraph *graph, const Instruction *instruction,
                         const Access *access, bool has_finished) {
    if (access->flags & (ACCESS_SEGMENT | ACCESS_GATHER | ACCESS_DISPLACED))
        return METHOD_NONE;
    if (!has_finished)
        return METHOD_IN_STRING;
    if (access->flags & ACCESS_STRING)
        return may_run_downwards(graph) ? METHOD_NONE : METHOD_AFTER_STRING;
    bool overwritten = instruction_writes(instruction, access->base) ||
                       instruction_writes(instruction, access->index);
    return overwritten ? METHOD_REWIND : METHOD_DIRECT;
}

static Plan *with_trail(Plan *plan, const FlowGraph *graph, uint32_t last) {
    Instruction trail[MAX_TRAIL];
    unsigned first = MAX_TRAIL;
    for (uint32_t index = last; index != NO_INDEX && first > 0; index = run_before(graph, index)) {
        Instruction instruction = flow_graph_decode(graph, index);
        if (instruction.flags & INSTRUCTION_SYSTEM_CALL)
            break;
        trail[--first] = instruction;
    }
    plan->trail_count = MAX_TRAIL - first;
    plan = g_realloc(plan, sizeof *plan + plan->trail_count * sizeof *trail);
    memcpy(plan->trail, trail + first, plan->trail_count * sizeof *trail);
    return plan;
}

Plan *plan_new(const FlowGraph *graph, uint64_t address, Stop stop) {
    Plan *plan = g_new(Plan, 1);
    *plan = (Plan){.instruction = address, .counter = OPERAND_NONE};
    uint32_t index = graph ? flow_graph_find(graph, address) : NO_INDEX;
    if (index == NO_INDEX || graph->addresses[index] != address)
        return plan;
    uint32_t culprit = culprit_of(graph, index, stop);
    if (culprit == NO_INDEX)
        return plan;
    Instruction instruction = flow_graph_decode(graph, culprit);
    plan->instruction = instruction.outline.address;
    if (!instruction.access_count)
        return plan;

    plan->access = main_access(&instruction);
    plan->flags = (plan->access.flags & ACCESS_READ ? SAMPLE_READ : 0) |
                  (plan->access.flags & ACCESS_WRITE ? SAMPLE_WRITE : 0) |
                  (instruction.flags & INSTRUCTION_LOCKED ? SAMPLE_LOCKED : 0);
    if (stop == STOP_EXACT)
        return plan;
    if (stop == STOP_INTERRUPT && plan->flags == SAMPLE_READ &&
        is_stored_back(graph, culprit, &plan->access))
        plan->flags |= SAMPLE_UPDATED;
    plan->method = method_for(graph, &instruction, &plan->access, culprit != index);
    if (instruction.flags & INSTRUCTION_REPEATED) {
        plan->counter = repeat_counter(&instruction);
        if (plan->counter == OPERAND_NONE)
            plan->method = METHOD_NONE;
    }
    bool needs_trail = plan->method == METHOD_REWIND ||
                       (plan->method == METHOD_AFTER_STRING && plan->counter != OPERAND_NONE);
    return needs_trail ? with_trail(plan, graph, culprit) : plan;
}

/* A string instruction that repeats no times touches nothing. */
static bool repeats(const Plan *plan, const Registers *before) {
    return plan->counter == OPERAND_NONE ||
           (registers_has(before, plan->counter) && before->value[plan->counter]);
}

static bool locate(const Plan *plan, const Snapshot *snapshot, uint64_t bias, uint64_t *address) {
    const Registers *now = &snapshot->registers, *before = now;
    Registers rewound;
    if (plan->trail_count) {
        Trail trail = {plan->trail, plan->trail_count, bias};
        rewound = trail_rewind(&trail, snapshot);
        before = &rewound;
    }
    if (plan->method == METHOD_NONE || !repeats(plan, before))
        return false;
    if (plan->method != METHOD_AFTER_STRING)
        return biased_address(&plan->access, before, bias, address);
    Access last = plan->access;
    last.displacement -= last.size;
    return access_address(&last, now, address);
}

FoundAccess plan_follow(const Plan *plan, const Snapshot *snapshot, uint64_t bias) {
    bool whole = !(plan->access.flags & ACCESS_MASKED) && plan->access.size <= UINT8_MAX;
    FoundAccess found = {
        .instruction = plan->instruction + bias,
        .size = whole ? plan->access.size : 0,
        .flags = plan->flags,
    };
    found.located = locate(plan, snapshot, bias, &found.address);
    return found;
}
