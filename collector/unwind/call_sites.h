/* Checks return addresses against the code before them. A stack that is read while its thread runs
 * may be torn, or hold what later calls left behind. */
#pragma once

#include "collector/unwind/walk.h"
#include "common/isa/instruction.h"

/* Code cannot be decoded backwards with certainty: this gives every call that could end at `end`.
 */
size_t calls_ending_at(Binary *binary, uint64_t end, Outline calls[MAX_INSTRUCTION_BYTES]);

typedef struct CallSites CallSites;

/* Borrows `rules`. */
CallSites *call_sites_new(Rules *rules);
void call_sites_free(CallSites *sites);

/* False only if the code shows that some frame cannot have led to the next: it is at no call, or at
 * a call of another function from which no jumps lead to that one. */
bool call_sites_allow(CallSites *sites, Walk walk);
