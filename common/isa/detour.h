/* Machine code that counts the calls of a function. A jump replaces its first instructions, and
 * leads to a detour that calls the counting routine, runs those instructions and jumps back. No
 * register or flag changes, nor any byte of the stack that the function could be using. */
#pragma once

#include "common/isa/instruction.h"

enum { DETOUR_JUMP_BYTES = 5, DETOUR_MAX_BYTES = 96, DETOUR_MAX_STEPS = 12 };

typedef struct {
    const uint8_t *moved; /* whole instructions, of which only the last may be a call */
    size_t moved_size;
    uint64_t from, to;       /* where they lie, and where the detour will */
    uint64_t routine_slot;   /* the address of a pointer to the counting routine */
    uint32_t counter_offset; /* given to that routine */
} DetourRequest;

/* From `offset` in the detour on, the program is as if at `origin` in the moved bytes, but for
 * `stack_bytes` more on its stack. */
typedef struct {
    uint8_t offset, origin, stack_bytes;
} DetourStep;

typedef struct {
    uint8_t jump[DETOUR_JUMP_BYTES]; /* to be written at `from` */
    uint8_t bytes[DETOUR_MAX_BYTES];
    DetourStep steps[DETOUR_MAX_STEPS];
    uint8_t size, step_count; /* these do not depend on the addresses */
} Detour;

/* False if an instruction cannot run elsewhere, or something is out of reach from `to`. */
bool detour_encode(const DetourRequest *request, Detour *detour);

/* Whether an instruction is of the kind that linkers put between functions. */
bool detour_is_padding(const uint8_t *bytes, const Instruction *instruction);
