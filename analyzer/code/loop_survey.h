/* The loops of the source in which selected samples lie, with their costs and what holds them back.
 * All copies of a loop count as one: vector body and remainder, clones and inlined copies. */
#pragma once

#include "analyzer/costs.h"

typedef enum {
    LOOP_SCALAR = 1 << 0,  /* an innermost loop does floating-point arithmetic, none on vectors */
    LOOP_STRIDED = 1 << 1, /* it steps a cacheline or more, and uses little of what it passes */
    LOOP_CALL = 1 << 2,
    LOOP_DIVISION = 1 << 3,
    LOOP_GATHER = 1 << 4,
    LOOP_ATOMIC = 1 << 5,
    LOOP_MISALIGNED = 1 << 6, /* most sampled vector accesses are */
    LOOP_REMAINDER = 1 << 7,  /* it has a vector body, but its scalar copy takes more time */
} LoopHint;

/* Of a loop's own instructions, without those of inner loops, in its hottest copy. */
typedef struct {
    unsigned hints;       /* LoopHint bits */
    bool known;           /* the rest means something */
    unsigned vector_bits; /* 0 if scalar */
    /* The longest step that an access takes from one iteration of the source to the next; 0 if
     * that is not known. It is negative for a walk downwards. */
    int64_t stride_bytes;
    unsigned access_bytes; /* of one element of that access; 0 if not known */
} LoopTraits;

typedef struct {
    uint32_t key; /* in `costs`, and for the functions of hooks.h */
    Id function, file;
    uint32_t line;    /* of its `for` or `do`; 0 without debug information */
    uint64_t address; /* of its first copy's header, in its module */
    uint32_t depth;   /* within its function: 1 is outermost */
    const Cost *self; /* with what is inlined into it, without inner loops and calls */
    const Cost *total;
    LoopTraits traits;
} SurveyedLoop;

typedef struct {
    SurveyedLoop *loops; /* by falling self cost */
    size_t count;
    Costs *costs;
} LoopSurvey;

/* Leaves out loops whose total is under `least_share` (0 to 1) of the selection: a caller that
 * wants only hot loops is spared the work on the others. */
LoopSurvey *loop_survey_new(const Selection *selection, double least_share);
void loop_survey_free(LoopSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoopSurvey, loop_survey_free)
