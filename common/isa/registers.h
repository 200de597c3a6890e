/* A thread's integer registers, indexed by their DWARF numbers. Needs only libc. */
#pragma once

#include <stdint.h>

#ifndef __x86_64__
#error "ptu has a back end for x86-64 only"
#endif

#define ISA_NAME "x86_64"

enum {
    REGISTER_RESULT = 0,
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_PC = 16,
    REGISTER_COUNT = 17
};
enum { CACHELINE_BYTES = 64, PAGE_BYTES = 4096 };

typedef struct {
    uint64_t value[REGISTER_COUNT];
    uint64_t known; /* bit n is set if value[n] is */
} Registers;

static inline bool registers_has(const Registers *registers, unsigned number) {
    return number < REGISTER_COUNT && (registers->known >> number & 1);
}

static inline void registers_set(Registers *registers, unsigned number, uint64_t value) {
    registers->value[number] = value;
    registers->known |= UINT64_C(1) << number;
}

/* The `sample_regs_user` that asks perf_event for all of them. */
uint64_t registers_perf_mask(void);
/* From the 8-byte values of a perf_event sample, one for each bit of `mask`. */
Registers registers_from_perf(uint64_t mask, const void *values);
