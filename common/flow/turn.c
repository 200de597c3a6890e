#include "common/flow/turn.h"

#include <string.h>

enum { MAX_INSTRUCTIONS = 16384, MAX_BLOCKS = 1024, MAX_PLACES = 512 };

typedef struct {
    const FlowGraph *graph;
    const LoopNest *nest;
    const Loop *loop;
    uint32_t number;
    Turn *turn;
    Instruction *instructions; /* of the blocks in the nest's order */
    uint32_t *block_starts;    /* by the block's place in the loop: its first in `instructions` */
    uint32_t *slots;           /* by instruction: the place of its first access, or NO_INDEX */
    FormulaId *states;         /* by the block's place: what each place holds after it */
} Runner;

static uint32_t block_count(const Runner *runner) {
    return runner->loop->end_block - runner->loop->first_block;
}

static uint32_t block_at(const Runner *runner, uint32_t place) {
    return runner->nest->order[runner->loop->first_block + place];
}

static FormulaId *state_after(const Runner *runner, uint32_t place) {
    return runner->states + (size_t)place * runner->turn->places->len;
}

static bool decode_blocks(Runner *runner) {
    uint32_t count = block_count(runner), *starts = runner->block_starts;
    starts[0] = 0;
    for (uint32_t place = 0; place < count; place++) {
        const Block *block = &runner->graph->blocks[block_at(runner, place)];
        starts[place + 1] = starts[place] + (block->end - block->first);
    }
    if (starts[count] > MAX_INSTRUCTIONS)
        return false;
    runner->instructions = g_new(Instruction, starts[count]);
    for (uint32_t place = 0; place < count; place++)
        for (uint32_t i = starts[place]; i < starts[place + 1]; i++)
            runner->instructions[i] = flow_graph_decode(
                runner->graph,
                runner->graph->blocks[block_at(runner, place)].first + (i - starts[place]));
    return true;
}

static bool slots_overlap(const Access *a, const Access *b) {
    uint64_t distance = (uint64_t)a->displacement - (uint64_t)b->displacement;
    return a->base == b->base && (distance < b->size || -distance < a->size);
}

static bool is_slot(const Turn *turn, const Access *access) {
    return !(access->flags & ~(ACCESS_READ | ACCESS_WRITE | ACCESS_PC_RELATIVE)) &&
           access->index == OPERAND_NONE &&
           (access->base == OPERAND_NONE || !turn_place(turn, access->base)->written);
}

/* Only what integer instructions use becomes a place. */
static uint32_t slot_of(Turn *turn, const Instruction *instruction) {
    const Access *access = &instruction->accesses[0];
    if (instruction->effect.kind == EFFECT_OTHER || !instruction->access_count ||
        !is_slot(turn, access))
        return NO_INDEX;
    for (uint32_t place = REGISTER_COUNT; place < turn->places->len; place++) {
        const Access *slot = &turn_place(turn, place)->slot;
        if (slot->base == access->base && slot->displacement == access->displacement &&
            slot->size == access->size)
            return place;
    }
    if (turn->places->len == MAX_PLACES)
        return NO_INDEX;
    g_array_append_vals(turn->places, &(Place){.slot = *access}, 1);
    return turn->places->len - 1;
}

/* Stores through other pointers are taken not to hit a slot, as compilers see to for spills. */
static void forget_written(const Turn *turn, const Instruction *instruction, FormulaId *state) {
    for (uint32_t rest = instruction->writes; rest; rest &= rest - 1)
        state[__builtin_ctz(rest)] = FORMULA_UNKNOWN;
    const Access *access = &instruction->accesses[0];
    if (!instruction->access_count || !(access->flags & ACCESS_WRITE) || !is_slot(turn, access))
        return;
    for (uint32_t place = REGISTER_COUNT; place < turn->places->len; place++)
        if (slots_overlap(&turn_place(turn, place)->slot, access))
            state[place] = FORMULA_UNKNOWN;
}

/* Also gives the state in which a turn begins. */
static void find_places(Runner *runner, FormulaId *start) {
    Turn *turn = runner->turn;
    uint32_t count = runner->block_starts[block_count(runner)];
    for (uint32_t i = 0; i < count; i++) {
        turn->has_call |= outline_is_call(&runner->instructions[i].outline);
        for (uint32_t rest = runner->instructions[i].writes; rest; rest &= rest - 1)
            turn_place(turn, __builtin_ctz(rest))->written = true;
    }
    runner->slots = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        runner->slots[i] = slot_of(turn, &runner->instructions[i]);

    FormulaId kept[MAX_PLACES];
    for (uint32_t place = 0; place < turn->places->len; place++)
        kept[place] = start[place] =
            formula_symbol(turn->formulas, FORMULA_START, place,
                           place < REGISTER_COUNT ? 8 : turn_place(turn, place)->slot.size);
    for (uint32_t i = 0; i < count; i++)
        forget_written(turn, &runner->instructions[i], kept);
    for (uint32_t place = 0; place < turn->places->len; place++)
        turn_place(turn, place)->written = kept[place] == FORMULA_UNKNOWN;
}

static FormulaId address_of(Formulas *formulas, const Access *access, const FormulaId *state) {
    if (access->flags & (ACCESS_GATHER | ACCESS_DISPLACED | ACCESS_STRING))
        return FORMULA_UNKNOWN;
    FormulaId sum = formula_constant(formulas, access->displacement);
    if (access->flags & ACCESS_PC_RELATIVE)
        sum = formula_add(formulas, sum, state[REGISTER_PC], 1);
    if (access->base != OPERAND_NONE)
        sum = formula_add(formulas, sum, state[access->base], 1);
    if (access->index != OPERAND_NONE)
        sum = formula_add(formulas, sum, state[access->index], access->scale);
    return sum;
}

/* A 32-bit counter is taken not to overflow, so its width matters only where a register that the
 * loop leaves alone is read for its value. */
static FormulaId operand_value(const Runner *runner, uint32_t i, uint8_t operand,
                               const FormulaId *state) {
    Formulas *formulas = runner->turn->formulas;
    const Instruction *instruction = &runner->instructions[i];
    if (operand == OPERAND_NONE)
        return FORMULA_ZERO;
    if (operand == OPERAND_MEMORY && runner->slots[i] != NO_INDEX)
        return state[runner->slots[i]];
    if (operand == OPERAND_MEMORY)
        return formula_symbol(formulas, FORMULA_LOAD,
                              address_of(formulas, &instruction->accesses[0], state), 0);
    if (instruction->effect.source_bytes == 4 && !turn_place(runner->turn, operand)->written)
        return formula_symbol(formulas, FORMULA_START, operand, 4);
    return state[operand];
}

static FormulaId result_of(const Runner *runner, uint32_t i, const FormulaId *state) {
    Formulas *formulas = runner->turn->formulas;
    const Effect *effect = &runner->instructions[i].effect;
    FormulaId first = operand_value(runner, i, effect->first, state);
    FormulaId second = operand_value(runner, i, effect->second, state);
    FormulaId result =
        effect->kind == EFFECT_PRODUCT
            ? formula_multiply(formulas, first, second)
            : formula_add(formulas, formula_add(formulas, first, second, effect->scale),
                          formula_constant(formulas, effect->constant), 1);
    if (instruction_takes_address(&runner->instructions[i]))
        result = formula_add(formulas, result, state[REGISTER_PC], 1);
    return effect->kind == EFFECT_MASK || effect->source_bytes < 4
               ? formula_symbol(formulas, FORMULA_OPAQUE, result, i)
               : result;
}

static void run_block(const Runner *runner, uint32_t place, FormulaId *state) {
    Turn *turn = runner->turn;
    uint32_t first = runner->block_starts[place];
    for (uint32_t i = first; i < runner->block_starts[place + 1]; i++) {
        const Instruction *instruction = &runner->instructions[i];
        const Access *access = &instruction->accesses[0];
        if (instruction->access_count && !(access->flags & ACCESS_STACK) &&
            (access->flags & ACCESS_WRITE || !is_slot(turn, access))) {
            TurnAccess it = {runner->graph->blocks[block_at(runner, place)].first + (i - first),
                             *access, address_of(turn->formulas, access, state)};
            g_array_append_val(turn->accesses, it);
        }
        uint8_t to = instruction->effect.to;
        uint32_t target = to == OPERAND_MEMORY ? runner->slots[i]
                          : to == OPERAND_NONE ? NO_INDEX
                                               : to;
        FormulaId result = target == NO_INDEX ? FORMULA_UNKNOWN : result_of(runner, i, state);
        forget_written(turn, instruction, state);
        if (target != NO_INDEX)
            state[target] = result;
    }
}

/* What all the blocks before `limit` that lead to `block` agree on. */
static void join_predecessors(const Runner *runner, uint32_t block, uint32_t limit,
                              FormulaId *state) {
    bool first = true;
    FOR_EACH_NEIGHBOUR (from, runner->graph->predecessors, block) {
        uint32_t place = runner->nest->place[*from] - runner->loop->first_block;
        if (place >= limit)
            continue;
        const FormulaId *other = state_after(runner, place);
        for (uint32_t i = 0; i < runner->turn->places->len; i++)
            state[i] = first || state[i] == other[i] ? other[i] : FORMULA_UNKNOWN;
        first = false;
    }
}

/* An inner loop leaves unknown whatever it writes. Gives the place after its blocks. */
static uint32_t pass_inner_loop(const Runner *runner, const Loop *inner, FormulaId *state) {
    uint32_t first = inner->first_block - runner->loop->first_block;
    uint32_t end = inner->end_block - runner->loop->first_block;
    size_t size = runner->turn->places->len * sizeof *state;
    if (inner->irreducible)
        memset(state, 0, size);
    for (uint32_t i = runner->block_starts[first]; i < runner->block_starts[end]; i++)
        forget_written(runner->turn, &runner->instructions[i], state);
    for (uint32_t place = first + 1; place < end; place++)
        memcpy(state_after(runner, place), state, size);
    return end;
}

static void run(Runner *runner) {
    FormulaId start[MAX_PLACES];
    find_places(runner, start);
    uint32_t count = block_count(runner), width = runner->turn->places->len;
    runner->states = g_new0(FormulaId, (size_t)count * width);
    memcpy(runner->states, start, width * sizeof *start);
    for (uint32_t place = 0; place < count;) {
        uint32_t block = block_at(runner, place), loop = runner->nest->innermost[block];
        FormulaId *state = state_after(runner, place);
        join_predecessors(runner, block, place, state);
        if (loop == runner->number)
            run_block(runner, place++, state);
        else
            place = pass_inner_loop(runner, &runner->nest->loops[loop], state);
    }
    join_predecessors(runner, runner->loop->header, count, start);
    for (uint32_t place = 0; place < width; place++)
        turn_place(runner->turn, place)->end = start[place];
}

Turn *turn_new(const FlowGraph *graph, const LoopNest *nest, uint32_t loop) {
    uint32_t block_starts[MAX_BLOCKS + 1];
    Runner runner = {graph, nest, &nest->loops[loop], loop, .block_starts = block_starts};
    if (runner.loop->irreducible || block_count(&runner) > MAX_BLOCKS || !decode_blocks(&runner))
        return nullptr;
    Turn *turn = runner.turn = g_new0(Turn, 1);
    turn->formulas = formulas_new();
    turn->places = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Place)), REGISTER_COUNT);
    turn->accesses = g_array_new(FALSE, FALSE, sizeof(TurnAccess));
    run(&runner);
    g_free(runner.instructions);
    g_free(runner.slots);
    g_free(runner.states);
    return turn;
}

void turn_free(Turn *turn) {
    if (!turn)
        return;
    formulas_free(turn->formulas);
    g_array_unref(turn->places);
    g_array_unref(turn->accesses);
    g_free(turn);
}
