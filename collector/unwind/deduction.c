#include "collector/unwind/deduction.h"

#include "collector/code/graphs.h"
#include "common/isa/entry_frame.h"

/* The caller's registers in terms of the present ones: that of SP is the CFA, and that of PC the
 * return address. */
typedef struct {
    Term of[REGISTER_COUNT];
} Caller;

typedef struct {
    GArray *callers;  /* the first is unused */
    uint32_t *before; /* for each instruction, an index among them; 0 if no return is reached */
} Deduced;

struct Deductions {
    Graphs *graphs;
    GHashTable *by_graph; /* a Deduced, or null if there is no proof */
};

static void deduced_free(Deduced *deduced) {
    if (!deduced)
        return;
    g_array_unref(deduced->callers);
    g_free(deduced->before);
    g_free(deduced);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Deduced, deduced_free)

Deductions *deductions_new(void) {
    Deductions *deductions = g_new(Deductions, 1);
    deductions->graphs = graphs_new();
    deductions->by_graph =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)deduced_free);
    return deductions;
}

void deductions_free(Deductions *deductions) {
    if (!deductions)
        return;
    g_hash_table_unref(deductions->by_graph);
    graphs_free(deductions->graphs);
    g_free(deductions);
}

static Term term_at(unsigned base, int64_t offset, bool load) {
    bool known = base < REGISTER_PC && offset == (int32_t)offset;
    return known ? (Term){.offset = offset, .base = base, .load = load}
                 : (Term){.base = OPERAND_NONE};
}

static bool terms_equal(Term a, Term b) {
    return a.base == b.base && a.offset == b.offset && a.load == b.load;
}

static Caller caller_at_entry(void) {
    Caller caller;
    for (unsigned number = 0; number < REGISTER_PC; number++)
        caller.of[number] = term_at(number, number == REGISTER_SP ? ENTRY_CFA_OFFSET : 0, false);
    caller.of[REGISTER_PC] = term_at(REGISTER_SP, ENTRY_CFA_OFFSET + ENTRY_RETURN_OFFSET, true);
    return caller;
}

static bool is_whole_move(const Effect *effect, unsigned to) {
    return effect->kind == EFFECT_SUM && effect->to == to && effect->second == OPERAND_NONE &&
           effect->source_bytes == sizeof(uint64_t);
}

static Term word_of(const Access *access) {
    bool is_plain = access->index == OPERAND_NONE &&
                    !(access->flags & ~(ACCESS_READ | ACCESS_WRITE | ACCESS_STACK));
    return term_at(is_plain ? access->base : OPERAND_NONE, access->displacement, true);
}

/* What the instruction leaves in a register that it writes, in terms of those before it. */
static Term written_value(const Instruction *instruction, unsigned number) {
    const Effect *effect = &instruction->effect;
    const Access *access = instruction->accesses;
    bool drops_frame =
        instruction->access_count && access->flags & ACCESS_STACK && access->base == REGISTER_FP;
    if (drops_frame)
        return number == REGISTER_SP ? term_at(REGISTER_FP, access->size, false) : word_of(access);
    if (number == REGISTER_SP && instruction->stack_change && effect->kind != EFFECT_OTHER)
        return term_at(REGISTER_SP, instruction->stack_change, false);
    if (!is_whole_move(effect, number))
        return term_at(OPERAND_NONE, 0, false);
    return effect->first == OPERAND_MEMORY ? word_of(access)
                                           : term_at(effect->first, effect->constant, false);
}

/* A store by another register than the term's is taken to leave the frame's saved words alone. */
static Term before_store(Term term, const Instruction *instruction, const Access *store) {
    Term word = word_of(store);
    if (!term.load || word.base != term.base || word.offset >= term.offset + INT64_C(8) ||
        term.offset >= (int64_t)word.offset + store->size)
        return term;
    const Effect *effect = &instruction->effect;
    bool saves = word.offset == term.offset && is_whole_move(effect, OPERAND_MEMORY);
    return term_at(saves ? effect->first : OPERAND_NONE, effect->constant, false);
}

static Term term_before(Term term, const Instruction *instruction) {
    if (instruction_writes(instruction, term.base)) {
        Term base = written_value(instruction, term.base);
        bool too_deep = base.load && (term.load || term.offset);
        term = term_at(too_deep ? OPERAND_NONE : base.base, (int64_t)base.offset + term.offset,
                       base.load || term.load);
    }
    for (unsigned i = 0; i < instruction->access_count; i++)
        if (instruction->accesses[i].flags & ACCESS_WRITE)
            term = before_store(term, instruction, &instruction->accesses[i]);
    return term;
}

static const Caller *caller_at(const Deduced *deduced, uint32_t index) {
    return &g_array_index(deduced->callers, Caller, index);
}

/* `after` is the index of what holds at the block's end, or just before its return. */
static void deduce_block(Deduced *deduced, const FlowGraph *graph, const Block *block,
                         uint32_t after) {
    for (uint32_t i = block->end; i-- > block->first;) {
        Instruction instruction = flow_graph_decode(graph, i);
        Caller caller = *caller_at(deduced, after);
        bool changed = false;
        for (unsigned n = 0; n < REGISTER_COUNT && instruction.outline.flow != FLOW_RETURN; n++) {
            Term term = term_before(caller.of[n], &instruction);
            changed |= !terms_equal(term, caller.of[n]);
            caller.of[n] = term;
        }
        if (changed)
            after = g_array_append_val(deduced->callers, caller)->len - 1;
        deduced->before[i] = after;
    }
}

/* Two ways on from one place may find the frame by different registers, but not at different
 * distances from one, as they would if a loop pushed. */
static bool frames_conflict(const Caller *a, const Caller *b) {
    Term first = a->of[REGISTER_SP], second = b->of[REGISTER_SP];
    return first.base == second.base && !terms_equal(first, second);
}

static bool begins_as_called(const Caller *caller) {
    Caller entry = caller_at_entry();
    return terms_equal(caller->of[REGISTER_SP], entry.of[REGISTER_SP]) &&
           terms_equal(caller->of[REGISTER_PC], entry.of[REGISTER_PC]);
}

static Deduced *deduce(const FlowGraph *graph) {
    enum { AT_RETURN = 1 };
    g_autoptr(Deduced) deduced = g_new(Deduced, 1);
    *deduced = (Deduced){g_array_new(false, true, sizeof(Caller)),
                         g_new0(uint32_t, graph->instruction_count)};
    Caller at_return = caller_at_entry();
    g_array_append_val(g_array_set_size(deduced->callers, AT_RETURN), at_return);

    g_autofree uint32_t *after = g_new0(uint32_t, graph->block_count);
    g_autofree uint32_t *queue = g_new(uint32_t, graph->block_count);
    uint32_t queued = 0;
    for (uint32_t block = 0; block < graph->block_count; block++)
        if (graph->blocks[block].flow == FLOW_RETURN)
            after[queue[queued++] = block] = AT_RETURN;
    for (uint32_t next = 0; next < queued; next++) {
        const Block *block = &graph->blocks[queue[next]];
        deduce_block(deduced, graph, block, after[queue[next]]);
        uint32_t first = deduced->before[block->first];
        FOR_EACH_NEIGHBOUR (from, graph->predecessors, queue[next]) {
            if (!after[*from])
                after[queue[queued++] = *from] = first;
            else if (frames_conflict(caller_at(deduced, after[*from]), caller_at(deduced, first)))
                return nullptr;
        }
    }
    uint32_t entry = deduced->before[graph->blocks[graph->entry].first];
    return entry && begins_as_called(caller_at(deduced, entry)) ? g_steal_pointer(&deduced)
                                                                : nullptr;
}

bool deductions_fill(Deductions *deductions, Rule *rule) {
    const FlowGraph *graph = graphs_find(deductions->graphs, rule->binary, rule->address);
    if (!graph)
        return false;
    Deduced *deduced;
    if (!g_hash_table_lookup_extended(deductions->by_graph, graph, nullptr, (void **)&deduced))
        g_hash_table_insert(deductions->by_graph, (void *)graph, deduced = deduce(graph));
    uint32_t index = deduced ? deduced->before[flow_graph_find(graph, rule->address)] : 0;
    const Caller *caller = index ? caller_at(deduced, index) : nullptr;
    if (!caller || caller->of[REGISTER_SP].base == OPERAND_NONE)
        return false;
    rule->cfa = caller->of[REGISTER_SP];
    for (unsigned number = REGISTER_COUNT; number-- > 0;) {
        Term term = caller->of[number];
        term.target = number;
        if (number == REGISTER_PC ||
            (number != REGISTER_SP && !terms_equal(term, term_at(number, 0, false))))
            rule->saved[rule->saved_count++] = term;
    }
    return true;
}
