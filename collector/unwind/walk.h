/* Follows a stack outwards from a set of registers. It never guesses: where unwind information or
 * memory is missing, it stops and says so. */
#pragma once

#include "collector/unwind/memory.h"
#include "collector/unwind/rules.h"

enum { FRAME_LIMIT = 1 << 16 };

typedef struct {
    Rule *rule;
    /* Where it lies on the stack, the same throughout a call: its CFA or, if it has realigned the
     * stack, the address at which it keeps that. 0 if it is not known. */
    uint64_t place;
} Frame;

/* Whether both could be one call of one function, at different instants. */
static inline bool frames_coincide(const Frame *first, const Frame *second) {
    return first->place == second->place && first->rule->function == second->rule->function &&
           first->rule->module == second->rule->module;
}

/* The state of the program in one frame. */
typedef struct {
    Registers registers;
    bool returning; /* PC is a return address: the call lies before it */
} Position;

typedef enum {
    WALK_WHOLE,  /* the last frame is the thread's root */
    WALK_BROKEN, /* the last frame's caller cannot be known */
    WALK_CUT,    /* the last frame's caller is in memory that could not be read */
} WalkEnd;

typedef struct {
    const Frame *frames; /* innermost first; valid until the walker's next walk */
    size_t count;
    WalkEnd end;
} Walk;

/* The Stack that the walk's outermost frame hangs under. */
static inline Id walk_outer(Walk walk, Experiment *experiment) {
    return walk.end == WALK_WHOLE ? 0 : experiment_truncated_root(experiment);
}

typedef struct Walker Walker;
typedef struct Precedent Precedent;

/* Borrows `rules`. */
Walker *walker_new(Rules *rules);
void walker_free(Walker *walker);

/* After WALK_CUT, `position` is that of the last frame, from which another walk can go on. */
Walk walker_walk(Walker *walker, AddressSpace *space, Memory *memory, Position *position);
/* The same frames, sooner if they are like those of the thread's last walk. */
Walk walker_walk_again(Walker *walker, AddressSpace *space, Memory *memory, Position *position,
                       Precedent *precedent);
/* The walk that a list of addresses stands for: a PC and then return addresses. */
Walk walker_follow(Walker *walker, AddressSpace *space, const uint64_t *addresses, size_t count);
