#include "collector/unwind/frame_sizes.h"

#include "common/isa/instruction.h"

constexpr uint64_t VARIES = UINT64_MAX;

struct FrameSizes {
    GHashTable *known; /* Rule → bytes */
};

FrameSizes *frame_sizes_new(void) {
    FrameSizes *sizes = g_new(FrameSizes, 1);
    sizes->known = g_hash_table_new(nullptr, nullptr);
    return sizes;
}

void frame_sizes_free(FrameSizes *sizes) {
    if (!sizes)
        return;
    g_hash_table_unref(sizes->known);
    g_free(sizes);
}

static bool is_offset(const Effect *effect, unsigned to, unsigned from) {
    return effect->kind == EFFECT_SUM && effect->to == to && effect->first == from &&
           effect->second == OPERAND_NONE;
}

static uint64_t measure(Binary *binary, uint64_t function) {
    CodePart code;
    if (!binary_code_part(binary, function, &code))
        return VARIES;
    enum { BEFORE, PROLOGUE, BODY } part = BEFORE;
    uint64_t total = 0;
    Instruction next;
    for (uint64_t at = function; code_part_holds(&code, at); at = outline_end(&next.outline)) {
        instruction_decode(code.bytes + (at - code.address), code.size - (at - code.address), at,
                           &next);
        if (part == BEFORE) {
            part = is_offset(&next.effect, REGISTER_FP, REGISTER_SP) ? PROLOGUE : BEFORE;
        } else if (next.outline.flow != FLOW_NEXT) {
            part = BODY;
        } else if (next.stack_change) {
            total -= part == PROLOGUE ? next.stack_change : 0;
        } else if (is_offset(&next.effect, REGISTER_SP, REGISTER_SP)) {
            total -= part == PROLOGUE ? next.effect.constant : 0;
            part = BODY;
        } else if (instruction_writes(&next, REGISTER_SP) && !(next.reads >> REGISTER_FP & 1)) {
            return VARIES; /* alloca or realignment; an epilogue sets SP from FP */
        }
    }
    return part == BODY ? total : VARIES;
}

bool frame_sizes_find(FrameSizes *sizes, const Rule *rule, uint64_t *bytes) {
    void *value;
    if (!g_hash_table_lookup_extended(sizes->known, rule, nullptr, &value)) {
        value = GSIZE_TO_POINTER(measure(rule->binary, rule->function));
        g_hash_table_insert(sizes->known, (void *)rule, value);
    }
    *bytes = GPOINTER_TO_SIZE(value);
    return *bytes != VARIES;
}
