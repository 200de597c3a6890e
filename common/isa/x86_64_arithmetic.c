/* Tells scalar from vector work. The names of x86's thousand SIMD instructions are regular, and a
 * better guide than their operands: `vaddsd` writes a whole vector register. */
#include "common/isa/x86_64_decode.h"

#include <string.h>
#include <sys/param.h>

#include "common/known_names.h"

static const char *const float_work[] = {"add*", "sub*",  "mul*",  "div*", "sqrt*",   "min*",
                                         "max*", "fm*",   "fnm*",  "rcp*", "rsqrt*",  "round*",
                                         "rnd*", "hadd*", "hsub*", "dp*",  "scalef*", nullptr};
static const char *const other_vector_work[] = {
    "padd*",   "psub*", "pmul*",  "pmadd*", "pmin*",  "pmax*",  "pabs*",   "psad*",
    "pavg*",   "pcmp*", "psll*",  "psrl*",  "psra*",  "prol*",  "pror*",   "pand*",
    "por*",    "pxor*", "ptern*", "pdp*",   "phadd*", "ptest*", "popcnt*", "plzcnt*",
    "pclmul*", "aes*",  "cmp*",   "cvt*",   nullptr};
static const char *const bitwise[] = {"pand*",  "por*",    "pxor*",   "ptern*",
                                      "ptest*", "pslldq*", "psrldq*", nullptr};
static const char *const x87_work[] = {"fadd*", "fsub*", "fmul*", "fdiv*", "fsqrt*", nullptr};
static const char *const divisions[] = {"div*", "sqrt*", "fdiv*", "fsqrt*", nullptr};

static bool is_vector_register(const ZydisDecodedOperand *operand) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operand->reg.value >= ZYDIS_REGISTER_XMM0 && operand->reg.value <= ZYDIS_REGISTER_ZMM31;
}

/* The widest use of a vector register, or null. */
static const ZydisDecodedOperand *widest_vector(const Decoded *decoded) {
    const ZydisDecodedOperand *widest = nullptr;
    for (unsigned i = 0; i < decoded->is.operand_count_visible; i++)
        if (is_vector_register(&decoded->operands[i]) &&
            (!widest || decoded->operands[i].size > widest->size))
            widest = &decoded->operands[i];
    return widest;
}

static uint8_t narrowest_element_bytes(const Decoded *decoded) {
    unsigned bits = 128;
    for (unsigned i = 0; i < decoded->is.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (is_vector_register(operand) || operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            bits = MIN(bits, operand->element_size);
    }
    return bits < 128 ? bits / 8 : 0;
}

/* The narrower size in a name such as `punpcklbw`, `pmovsxwd` or `packssdw`; 0 for any other. */
static uint8_t resized_element_bytes(const char *name) {
    static const char sizes[] = "bwdq";
    const char *letter = strncmp(name, "punpck", 6) == 0 || strncmp(name, "pack", 4) == 0 ? name + 7
                         : strncmp(name, "pmovsx", 6) == 0 || strncmp(name, "pmovzx", 6) == 0
                             ? name + 6
                             : nullptr;
    const char *size = letter ? strchr(sizes, *letter) : nullptr;
    return size ? 1 << (size - sizes) : 0;
}

static bool is_scalar(const char *name) {
    if (name[0] == 'p' || strstr(name, "broadcast"))
        return false;
    const char *suffix = name + strlen(name) - 2;
    return (suffix[0] == 's' && strchr("sdhi", suffix[1])) || strcmp(name, "movd") == 0 ||
           strcmp(name, "movq") == 0;
}

/* `pxor %xmm0, %xmm0` and the like only make a constant. */
static bool makes_constant(const Decoded *decoded, const char *name) {
    static const char *const idioms[] = {"pxor*", "pcmpeq*", nullptr};
    const ZydisDecodedOperand *last = &decoded->operands[decoded->is.operand_count_visible - 1];
    return name_matches(name, idioms) && is_vector_register(last) && is_vector_register(last - 1) &&
           last->reg.value == last[-1].reg.value;
}

void x86_64_classify_arithmetic(const Decoded *decoded, Instruction *instruction) {
    const ZydisDecodedOperand *vector = widest_vector(decoded);
    if (!vector && decoded->is.meta.category != ZYDIS_CATEGORY_X87_ALU)
        return;
    const char *name = ZydisMnemonicGetString(decoded->is.mnemonic);
    name += name[0] == 'v';
    if (name_matches(name, vector ? float_work : x87_work))
        instruction->flags |= INSTRUCTION_FLOAT;
    if (name_matches(name, divisions))
        instruction->flags |= INSTRUCTION_DIVISION;
    if (!vector || vector->size < 128 || is_scalar(name))
        return;

    instruction->vector_bits = vector->size;
    if (instruction->flags & INSTRUCTION_FLOAT ||
        (name_matches(name, other_vector_work) && !makes_constant(decoded, name)))
        instruction->flags |= INSTRUCTION_VECTOR_WORK;
    bool computes = instruction->flags & INSTRUCTION_VECTOR_WORK && !name_matches(name, bitwise);
    instruction->element_bytes =
        computes ? narrowest_element_bytes(decoded) : resized_element_bytes(name);
}
