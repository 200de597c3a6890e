/* What the machine code around a location tells that its stack does not. Runtimes are stripped and
 * end in tail calls, so often only the caller's instruction still names the function called.
 * Without the code's bytes, every answer is "no" or 0. */
#pragma once

#include "analyzer/records.h"

/* Whether a leaf is in a short loop that eases off, calls nothing and writes nothing. */
bool location_spins(const Experiment *experiment, Id location);
/* Whether a leaf is at a system call, just after one, or in sched_yield(). */
bool location_at_system_call(const Experiment *experiment, Id location);
/* Whether a caller's instruction is the first call after one through a register; `known` is set if
 * its function makes any call through a register. */
bool location_follows_callback(const Experiment *experiment, Id location, bool *known);

typedef struct CodeClues CodeClues;

/* Borrows `experiment`, which may gain any records but Codes and Lines. */
CodeClues *code_clues_new(const Experiment *experiment);
void code_clues_free(CodeClues *clues);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeClues, code_clues_free)

/* The Code that a caller's instruction goes to. */
Id code_clues_callee(const CodeClues *clues, Id location);
/* The OpenMP body, a Function, whose address a caller's instruction passes. */
Id code_clues_passed_body(const CodeClues *clues, Id location);

/* The Site of a call of an OpenMP barrier. If the compiler gave it no line, as gcc does the barrier
 * after a loop, it seems to belong to whatever lies before it in memory; this gives the line of
 * that loop, or of what runs before it, instead. */
Site code_clues_barrier_site(const CodeClues *clues, Id location);

/* Of a Code that left no frame: the Code that all its tail calls go to. If they are copies of one
 * call in the source, `from` is filled in for it. */
Id code_clues_tail_call(const CodeClues *clues, Id code, Location *from);
