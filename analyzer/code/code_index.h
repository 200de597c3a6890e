/* The machine code that an experiment kept, decoded, and the source loops that were found in it. */
#pragma once

#include "analyzer/code/routine.h"
#include "analyzer/costs.h"

typedef struct {
    const Routine *routine;
    uint32_t loop;
} LoopCopy;

typedef struct {
    Id function, file;
    uint32_t line;
    uint32_t outer; /* the key of the loop around it in its function, which is lower; or NO_KEY */
    uint32_t depth;
    uint64_t address; /* of its first copy's header, or failing that of an inner loop's */
    bool has_inner;
    GArray *copies; /* of LoopCopy; empty for a loop that was unrolled or collapsed with another */
} SourceLoop;

/* Where a Location lies. */
typedef struct {
    const Routine *routine; /* null if its code was not kept */
    uint32_t instruction, block;
    /* Its innermost machine loop, or the loop whose remainder it is part of; 0 for none. */
    uint32_t loop;
} Spot;

typedef struct {
    const Experiment *experiment;
    bool foreign; /* the code is for another kind of machine, and there are no routines */
    Statements statements;
    GPtrArray *routines;
    Spot *spots;   /* by Location */
    GArray *loops; /* of SourceLoop, by key */
} CodeIndex;

const CodeIndex *code_index_of(const Profile *profile);

/* Says how much of the selection lies in code that could not be looked at, if it matters. */
void code_index_note_gaps(const CodeIndex *index, const Selection *selection, Table *table);

static inline SourceLoop *source_loop_at(const CodeIndex *index, uint32_t key) {
    return &g_array_index(index->loops, SourceLoop, key);
}

/* Fills in `loops`, the keys of all placements, and the spots' loops. */
void code_index_join_loops(CodeIndex *index);
