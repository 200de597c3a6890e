#include "collector/access/rewind.h"

#include <string.h>

typedef struct {
    const Trail *trail;
    const Snapshot *snapshot;
    Registers before[MAX_TRAIL + 1]; /* each instruction; the last entry is the snapshot's */
    Registers halves[MAX_TRAIL + 1]; /* likewise, those of which only the low half is known */
} Rewind;

enum { HALF_BYTES = 4 };

static uint64_t low_bytes(uint64_t value, unsigned bytes) {
    return bytes >= sizeof value ? value : value & ((UINT64_C(1) << 8 * bytes) - 1);
}

/* Whether any instruction from `first` on may have stored to these bytes. */
static bool stored_since(const Rewind *rewind, unsigned first, uint64_t address, unsigned size) {
    for (unsigned i = first; i < rewind->trail->count; i++) {
        const Instruction *instruction = &rewind->trail->instructions[i];
        for (unsigned a = 0; a < instruction->access_count; a++) {
            const Access *store = &instruction->accesses[a];
            uint64_t at;
            if (!(store->flags & ACCESS_WRITE))
                continue;
            if (store->flags & ACCESS_STRING ||
                !biased_address(store, &rewind->before[i], rewind->trail->bias, &at) ||
                (at < address + size && address < at + store->size))
                return true;
        }
    }
    return false;
}

/* The memory operand of instruction `index` as it was before instruction `when`. */
static bool memory_value(const Rewind *rewind, unsigned index, unsigned when, uint64_t *value) {
    const Access *access = &rewind->trail->instructions[index].accesses[0];
    const Snapshot *snapshot = rewind->snapshot;
    uint64_t address;
    if (access->size > sizeof *value || !registers_has(&snapshot->registers, REGISTER_SP) ||
        !biased_address(access, &rewind->before[index], rewind->trail->bias, &address))
        return false;
    *value = 0;
    return snapshot_read(snapshot, address, value, access->size) &&
           !stored_since(rewind, when, address, access->size);
}

/* An operand of instruction `index`, in the bytes that it works on, as it was before instruction
 * `when`. */
static bool operand_value(const Rewind *rewind, unsigned index, unsigned when, uint8_t operand,
                          uint64_t *value) {
    if (operand == OPERAND_MEMORY)
        return memory_value(rewind, index, when, value);
    const Registers *registers = &rewind->before[when];
    if (!registers_has(registers, operand) &&
        rewind->trail->instructions[index].effect.source_bytes <= HALF_BYTES)
        registers = &rewind->halves[when];
    if (operand != OPERAND_NONE && !registers_has(registers, operand))
        return false;
    *value = operand == OPERAND_NONE ? 0 : registers->value[operand];
    return true;
}

static uint64_t constant_of(const Rewind *rewind, const Instruction *instruction) {
    return instruction->effect.constant +
           (instruction_takes_address(instruction) ? rewind->trail->bias : 0);
}

static void learn(Registers *registers, unsigned number, uint64_t value) {
    if (number < REGISTER_PC && !registers_has(registers, number))
        registers_set(registers, number, value);
}

/* What an instruction does not write is the same on both its sides. */
static void carry(const Instruction *instruction, const Registers *from, Registers *to) {
    for (uint64_t bits = from->known & ~to->known & ~instruction->writes; bits; bits &= bits - 1)
        learn(to, __builtin_ctzll(bits), from->value[__builtin_ctzll(bits)]);
}

/* A sum gives back one of its terms: whole, or its low half if it was done in that. */
static void undo(Rewind *rewind, unsigned index) {
    const Instruction *instruction = &rewind->trail->instructions[index];
    const Effect *effect = &instruction->effect;
    Registers *before = &rewind->before[index], *after = before + 1;
    carry(instruction, after, before);
    carry(instruction, &rewind->halves[index + 1], &rewind->halves[index]);
    if (instruction->stack_change && effect->to != REGISTER_SP && registers_has(after, REGISTER_SP))
        learn(before, REGISTER_SP, after->value[REGISTER_SP] - instruction->stack_change);
    uint64_t sum, term;
    if (effect->kind != EFFECT_SUM || effect->source_bytes < HALF_BYTES ||
        !operand_value(rewind, index, index + 1, effect->to, &sum))
        return;
    sum -= constant_of(rewind, instruction);
    Registers *terms = effect->source_bytes == HALF_BYTES ? &rewind->halves[index] : before;
    if (operand_value(rewind, index, index, effect->second, &term))
        learn(terms, effect->first, sum - term * effect->scale);
    else if (effect->scale == 1 && operand_value(rewind, index, index, effect->first, &term))
        learn(terms, effect->second, sum - term);
}

static void redo(Rewind *rewind, unsigned index) {
    const Instruction *instruction = &rewind->trail->instructions[index];
    const Effect *effect = &instruction->effect;
    Registers *after = &rewind->before[index + 1];
    carry(instruction, &rewind->before[index], after);
    carry(instruction, &rewind->halves[index], &rewind->halves[index + 1]);
    uint64_t first, second;
    if (effect->kind == EFFECT_OTHER || effect->to >= REGISTER_PC ||
        registers_has(after, effect->to) ||
        !operand_value(rewind, index, index, effect->first, &first) ||
        !operand_value(rewind, index, index, effect->second, &second))
        return;
    uint64_t constant = constant_of(rewind, instruction);
    uint64_t value = effect->kind == EFFECT_SUM       ? first + second * effect->scale + constant
                     : effect->kind == EFFECT_PRODUCT ? first * second
                                                      : first & constant;
    uint64_t sign = effect->sign_extends ? UINT64_C(1) << (8 * effect->source_bytes - 1) : 0;
    value = (low_bytes(value, effect->source_bytes) ^ sign) - sign;
    learn(after, effect->to, low_bytes(value, effect->bytes));
}

Registers trail_rewind(const Trail *trail, const Snapshot *snapshot) {
    Rewind rewind;
    rewind.trail = trail;
    rewind.snapshot = snapshot;
    memset(rewind.before, 0, trail->count * sizeof *rewind.before);
    memset(rewind.halves, 0, (trail->count + 1) * sizeof *rewind.halves);
    rewind.before[trail->count] = snapshot->registers;
    /* The first round finds where stores went, which lets the second trust more of the stack. */
    for (unsigned round = 0; round < 2; round++) {
        for (unsigned i = trail->count; i-- > 0;)
            undo(&rewind, i);
        for (unsigned i = 0; i < trail->count; i++)
            redo(&rewind, i);
    }
    return rewind.before[trail->count - 1];
}
