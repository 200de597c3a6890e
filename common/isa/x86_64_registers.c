#include "common/isa/registers.h"

#include <asm/perf_regs.h>
#include <string.h>

static const uint8_t perf_numbers[REGISTER_COUNT] = {
    PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,  PERF_REG_X86_SI,
    PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,  PERF_REG_X86_R8,  PERF_REG_X86_R9,
    PERF_REG_X86_R10, PERF_REG_X86_R11, PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14,
    PERF_REG_X86_R15, PERF_REG_X86_IP,
};

uint64_t registers_perf_mask(void) {
    uint64_t mask = 0;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        mask |= UINT64_C(1) << perf_numbers[number];
    return mask;
}

Registers registers_from_perf(uint64_t mask, const void *values) {
    Registers registers = {};
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        uint64_t bit = UINT64_C(1) << perf_numbers[number], value;
        if (!(mask & bit))
            continue;
        size_t place = __builtin_popcountll(mask & (bit - 1));
        memcpy(&value, (const char *)values + place * sizeof value, sizeof value);
        registers_set(&registers, number, value);
    }
    return registers;
}
