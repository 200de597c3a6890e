/* Works out what the registers held before an instruction that has since overwritten them. */
#pragma once

#include "collector/source/raw.h"
#include "common/isa/instruction.h"

enum { MAX_TRAIL = 16 };

/* Instructions that are certain to have run one after another, up to the moment of a snapshot. */
typedef struct {
    const Instruction *instructions;
    unsigned count; /* at most MAX_TRAIL */
    uint64_t bias;  /* what to add to the addresses that they were decoded at */
} Trail;

/* The registers before the last instruction of the trail, as far as they follow from the snapshot's
 * registers and its copy of the stack. */
Registers trail_rewind(const Trail *trail, const Snapshot *snapshot);

/* As access_address(), for an instruction that was decoded `bias` below where it ran. */
static inline bool biased_address(const Access *access, const Registers *registers, uint64_t bias,
                                  uint64_t *address) {
    if (!access_address(access, registers, address))
        return false;
    *address += access->flags & ACCESS_PC_RELATIVE ? bias : 0;
    return true;
}
