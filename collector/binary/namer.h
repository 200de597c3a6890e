/* Names the code of one module that has a binary: adds its Functions and Codes. */
#pragma once

#include "collector/binary/debug_info.h"
#include "collector/binary/plt.h"
#include "collector/binary/symbols.h"
#include "common/isa/instruction.h"

typedef struct {
    Experiment *experiment;
    Id module;
    Binary *binary;
    Symbols *symbols;
    Plt *plt;
    DebugInfo *debug_info; /* null if there is none, or if it is not worth reading */
    /* Whether it is read depends on the run. Functions then go by name alone, so that those of
     * several runs or ranks are the same. */
    bool debug_info_optional;
    GHashTable *codes;     /* from a start address to a Code */
    GHashTable *functions; /* from the address of a DWARF origin to a Function */
    GHashTable *returning; /* from a call's target to whether it may return */
} Namer;

/* `self_samples`, those taken in the module's own code, tell how much work it is worth. */
Namer *namer_new(Experiment *experiment, Id module, Binary *binary, uint64_t self_samples);
void namer_free(Namer *namer);

/* The Code that holds `address`, or 0 if nothing tells where a function begins. With `thorough`
 * false, no more debug information is read for its sake. */
Id namer_code(Namer *namer, uint64_t address, bool thorough);
/* The Code that a call or jump goes to, or 0. For one that goes through a slot of the global offset
 * table, it is a Code without bytes at the slot's address. */
Id namer_target(Namer *namer, const Outline *transfer);
/* The Function of an inlined call. 0 for a piece of an OpenMP body, which is no call in the source.
 */
Id namer_inlined_function(Namer *namer, Unit *unit, Dwarf_Die *inlined);
