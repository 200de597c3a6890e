/* Unwinds one frame with libunwind: for those, such as a PLT stub's, whose unwind information is a
 * DWARF expression that a Rule cannot hold. */
#pragma once

#include "collector/address_space.h"
#include "collector/unwind/memory.h"
#include "common/isa/registers.h"

typedef enum {
    STEP_DONE,
    STEP_UNKNOWN,    /* unwind information or a register is missing */
    STEP_UNREADABLE, /* stack memory is missing */
} StepResult;

typedef struct Expressions Expressions;

Expressions *expressions_new(void);
void expressions_free(Expressions *expressions);

/* Turns `registers` into those of the caller of the frame at the module's `address`. They are
 * unchanged unless that succeeds. */
StepResult expressions_step(Expressions *expressions, const Mapping *mapping, uint64_t address,
                            Memory *memory, Registers *registers);
