#include "collector/unwind/walk.h"

#include "collector/unwind/detours.h"
#include "collector/unwind/expressions.h"
#include "collector/unwind/precedent.h"

struct Walker {
    Rules *rules;
    Expressions *expressions;
    const Mapping *mapping; /* of the previous frame of this walk */
    Frame frames[FRAME_LIMIT];
};

Walker *walker_new(Rules *rules) {
    Walker *walker = g_new(Walker, 1);
    walker->rules = rules;
    walker->expressions = expressions_new();
    return walker;
}

void walker_free(Walker *walker) {
    if (!walker)
        return;
    expressions_free(walker->expressions);
    g_free(walker);
}

static inline const Mapping *find_code(Walker *walker, AddressSpace *space, uint64_t address) {
    const Mapping *mapping = walker->mapping;
    if (mapping && address >= mapping->start && address < mapping->end)
        return mapping;
    mapping = address_space_find(space, address);
    return walker->mapping = mapping && mapping->executable ? mapping : nullptr;
}

/* Puts `position` where it would be had the function not been patched. */
static void leave_detour(const Mapping *mapping, Position *position) {
    uint64_t *value = position->registers.value;
    const DetourSpan *span = detours_find(mapping->detours, value[REGISTER_PC] - mapping->start);
    value[REGISTER_PC] = span->origin + mapping->bias;
    value[REGISTER_SP] += span->stack_bytes;
    position->returning = false;
}

/* null if the position is not in code. */
static inline Rule *find_rule(Walker *walker, AddressSpace *space, Position *position) {
    const uint64_t *pc = &position->registers.value[REGISTER_PC];
    const Mapping *mapping = find_code(walker, space, *pc - position->returning);
    if (mapping && mapping->detours) {
        leave_detour(mapping, position);
        mapping = find_code(walker, space, *pc);
    }
    if (!mapping)
        return nullptr;
    Rule *rule = rules_find(walker->rules, mapping, *pc - position->returning);
    if (position->returning && rule->uncalled)
        rule = rules_find(walker->rules, mapping, *pc);
    return rule;
}

static inline StepResult evaluate(Term term, const Registers *registers, uint64_t cfa,
                                  Memory *memory, uint64_t *value) {
    if (term.base != BASE_CFA && !registers_has(registers, term.base))
        return STEP_UNKNOWN;
    uint64_t sum = (term.base == BASE_CFA ? cfa : registers->value[term.base]) + term.offset;
    if (!term.load)
        *value = sum;
    else if (sum < registers->value[REGISTER_SP] && term.target != REGISTER_PC &&
             registers_has(registers, term.target))
        /* An epilogue has popped it. Compilers leave the rule, but a copy starts at SP. */
        *value = registers->value[term.target];
    else if (!memory_read(memory, sum, value))
        return STEP_UNREADABLE;
    return STEP_DONE;
}

/* Turns `registers` into the caller's. They are unchanged unless that succeeds. */
static inline StepResult step(Frame *frame, Memory *memory, Registers *registers) {
    const Rule *rule = frame->rule;
    if (!registers_has(registers, rule->cfa.base))
        return STEP_UNKNOWN;
    uint64_t cfa = frame->place = registers->value[rule->cfa.base] + rule->cfa.offset;
    if (rule->cfa.load && !memory_read(memory, frame->place, &cfa))
        return STEP_UNREADABLE;
    uint64_t values[REGISTER_COUNT], lost = 0;
    StepResult result = evaluate(rule->saved[0], registers, cfa, memory, &values[0]);
    if (result != STEP_DONE)
        return result;
    for (unsigned i = 1; i < rule->saved_count; i++) {
        values[i] = 0;
        if (evaluate(rule->saved[i], registers, cfa, memory, &values[i]) != STEP_DONE)
            lost |= UINT64_C(1) << rule->saved[i].target;
    }
    registers->value[REGISTER_SP] = cfa;
    for (unsigned i = 0; i < rule->saved_count; i++)
        registers_set(registers, rule->saved[i].target, values[i]);
    registers->known &= ~lost;
    return STEP_DONE;
}

static StepResult step_by_expression(Walker *walker, Frame *frame, Memory *memory,
                                     Registers *registers) {
    StepResult result = expressions_step(walker->expressions, walker->mapping, frame->rule->address,
                                         memory, registers);
    if (result == STEP_DONE)
        frame->place = registers->value[REGISTER_SP];
    return result;
}

/* `precedent` may be null. */
static Walk walk_from(Walker *walker, AddressSpace *space, Memory *memory, Position *position,
                      Precedent *precedent) {
    Walk walk = {.frames = walker->frames, .end = WALK_BROKEN};
    Registers *registers = &position->registers;
    walker->mapping = nullptr;
    while (walk.count < FRAME_LIMIT && registers_has(registers, REGISTER_PC)) {
        size_t known = precedent
                           ? precedent_complete(precedent, position, walker->frames + walk.count,
                                                FRAME_LIMIT - walk.count)
                           : 0;
        if (known)
            return (Walk){walker->frames, walk.count + known, WALK_WHOLE};
        Rule *rule = find_rule(walker, space, position);
        if (!rule)
            break;
        if (precedent)
            precedent_add(precedent, position);
        Frame *frame = &walker->frames[walk.count++];
        *frame = (Frame){.rule = rule};
        if (rule->kind == RULE_ROOT)
            walk.end = WALK_WHOLE;
        if (rule->kind == RULE_ROOT || rule->kind == RULE_NONE ||
            !registers_has(registers, REGISTER_SP))
            break;
        uint64_t sp = registers->value[REGISTER_SP];
        StepResult result = rule->kind == RULE_SIMPLE
                                ? step(frame, memory, registers)
                                : step_by_expression(walker, frame, memory, registers);
        if (result == STEP_UNREADABLE)
            walk.end = WALK_CUT;
        /* Only a signal leads to another stack, and only an interrupted frame can be empty. */
        if (result != STEP_DONE ||
            (!rule->signal && registers->value[REGISTER_SP] < sp + position->returning))
            break;
        position->returning = !rule->signal;
    }
    return walk;
}

Walk walker_walk(Walker *walker, AddressSpace *space, Memory *memory, Position *position) {
    return walk_from(walker, space, memory, position, nullptr);
}

Walk walker_walk_again(Walker *walker, AddressSpace *space, Memory *memory, Position *position,
                       Precedent *precedent) {
    precedent_begin(precedent, space, memory);
    Walk walk = walk_from(walker, space, memory, position, precedent);
    precedent_end(precedent, walk);
    return walk;
}

Walk walker_follow(Walker *walker, AddressSpace *space, const uint64_t *addresses, size_t count) {
    Walk walk = {.frames = walker->frames, .end = WALK_BROKEN};
    walker->mapping = nullptr;
    while (walk.count < MIN(count, FRAME_LIMIT) && walk.end != WALK_WHOLE) {
        Position position = {.returning = walk.count > 0};
        registers_set(&position.registers, REGISTER_PC, addresses[walk.count]);
        Rule *rule = find_rule(walker, space, &position);
        if (!rule)
            break;
        walker->frames[walk.count++] = (Frame){.rule = rule};
        if (rule->kind == RULE_ROOT)
            walk.end = WALK_WHOLE;
    }
    return walk;
}
