/* The integer instructions that compilers use to form addresses, as Effects. */
#include "common/isa/x86_64_decode.h"

static const Effect other = {.to = OPERAND_NONE, .first = OPERAND_NONE, .second = OPERAND_NONE};

static bool is_constant(const ZydisDecodedOperand *operand) {
    return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

static uint8_t place_of(const ZydisDecodedOperand *operand) {
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return OPERAND_MEMORY;
    return is_constant(operand) ? OPERAND_NONE : x86_64_register_number(operand->reg.value);
}

static int64_t constant_of(const ZydisDecodedOperand *operand) {
    return is_constant(operand) ? operand->imm.value.s : 0;
}

/* Leaves out segment and vector registers, and the second bytes such as AH. */
static bool has_plain_operands(const Decoded *decoded) {
    for (unsigned i = 0; i < decoded->is.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (place_of(operand) == OPERAND_NONE ||
             (operand->reg.value >= ZYDIS_REGISTER_AH && operand->reg.value <= ZYDIS_REGISTER_BH)))
            return false;
    }
    return true;
}

static Effect sum(uint8_t first, uint8_t second, int64_t scale, int64_t constant) {
    return (Effect){.kind = EFFECT_SUM,
                    .first = first,
                    .second = second,
                    .scale = second == OPERAND_NONE ? 0 : scale,
                    .constant = constant};
}

static Effect copy(const ZydisDecodedOperand *from) {
    return sum(place_of(from), OPERAND_NONE, 0, constant_of(from));
}

static Effect widen(const ZydisDecodedOperand *from, bool sign_extends) {
    Effect effect = copy(from);
    effect.source_bytes = from->size / 8;
    effect.sign_extends = sign_extends;
    return effect;
}

static Effect take_address(const Decoded *decoded, uint64_t end) {
    Access access = x86_64_access(decoded, &decoded->operands[1], end);
    Effect effect = sum(access.base, access.index, access.scale, access.displacement);
    if (access.address_bytes == 4)
        effect.source_bytes = 4;
    return effect;
}

static Effect multiply(const Decoded *decoded) {
    const ZydisDecodedOperand *operands = decoded->operands;
    if (decoded->is.operand_count_visible == 3)
        return sum(OPERAND_NONE, place_of(&operands[1]), constant_of(&operands[2]), 0);
    if (decoded->is.operand_count_visible == 2)
        return (Effect){.kind = EFFECT_PRODUCT,
                        .first = place_of(&operands[0]),
                        .second = place_of(&operands[1])};
    return other;
}

/* All but `to` and the widths, which are mostly those of the first operand. */
static Effect calculation(const Decoded *decoded, uint64_t end) {
    const ZydisDecodedOperand *left = &decoded->operands[0], *right = &decoded->operands[1];
    switch (decoded->is.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        return copy(right);
    case ZYDIS_MNEMONIC_MOVZX:
        return widen(right, false);
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
    case ZYDIS_MNEMONIC_CWDE:
        return widen(right, true);
    case ZYDIS_MNEMONIC_LEA:
        return take_address(decoded, end);
    case ZYDIS_MNEMONIC_ADD:
        return sum(place_of(left), place_of(right), 1, constant_of(right));
    case ZYDIS_MNEMONIC_SUB:
        return sum(place_of(left), place_of(right), -1, -constant_of(right));
    case ZYDIS_MNEMONIC_INC:
        return sum(place_of(left), OPERAND_NONE, 0, 1);
    case ZYDIS_MNEMONIC_DEC:
        return sum(place_of(left), OPERAND_NONE, 0, -1);
    case ZYDIS_MNEMONIC_NEG:
        return sum(OPERAND_NONE, place_of(left), -1, 0);
    case ZYDIS_MNEMONIC_SHL:
        return is_constant(right) && right->imm.value.u < 32
                   ? sum(OPERAND_NONE, place_of(left), INT64_C(1) << right->imm.value.u, 0)
                   : other;
    case ZYDIS_MNEMONIC_IMUL:
        return multiply(decoded);
    case ZYDIS_MNEMONIC_XOR:
        return place_of(left) == place_of(right) ? sum(OPERAND_NONE, OPERAND_NONE, 0, 0) : other;
    case ZYDIS_MNEMONIC_AND:
        return is_constant(right) ? (Effect){.kind = EFFECT_MASK,
                                             .first = place_of(left),
                                             .second = OPERAND_NONE,
                                             .constant = constant_of(right)}
                                  : other;
    case ZYDIS_MNEMONIC_CMP:
        return (Effect){.kind = EFFECT_COMPARE,
                        .first = place_of(left),
                        .second = place_of(right),
                        .constant = constant_of(right)};
    default:
        return other;
    }
}

/* A push is a store and a pop a load, unless there are two accesses or the stack pointer is it. */
static Effect stack_move(const Decoded *decoded) {
    const ZydisDecodedOperand *operand = &decoded->operands[0];
    uint8_t place = place_of(operand);
    if (place == OPERAND_MEMORY || place == REGISTER_SP || decoded->is.operand_width != 64)
        return other;
    bool pushes = decoded->is.mnemonic == ZYDIS_MNEMONIC_PUSH;
    Effect effect = pushes ? copy(operand) : sum(OPERAND_MEMORY, OPERAND_NONE, 0, 0);
    effect.to = pushes ? OPERAND_MEMORY : place;
    effect.source_bytes = effect.bytes = 8;
    return effect;
}

Effect x86_64_effect(const Decoded *decoded, uint64_t end) {
    if (!has_plain_operands(decoded))
        return other;
    if (decoded->is.mnemonic == ZYDIS_MNEMONIC_PUSH || decoded->is.mnemonic == ZYDIS_MNEMONIC_POP)
        return stack_move(decoded);
    Effect effect = calculation(decoded, end);
    if (effect.kind == EFFECT_OTHER)
        return other;
    effect.to = effect.kind == EFFECT_COMPARE ? OPERAND_NONE : place_of(&decoded->operands[0]);
    effect.bytes = decoded->operands[0].size / 8;
    if (!effect.source_bytes)
        effect.source_bytes = effect.bytes;
    return effect.to < REGISTER_COUNT && effect.bytes < 4 ? other : effect;
}
