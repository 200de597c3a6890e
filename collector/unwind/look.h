/* Reads a running thread's stack above a frame that one of its samples was under. By then the frame
 * may have returned, and the stack may change while it is read. */
#pragma once

#include "collector/tasks.h"
#include "collector/unwind/call_sites.h"

enum {
    OVERLAP_FRAMES = 8, /* so many frames under a deep one must agree with other evidence */
    MARK_LIMIT = 48,
};

/* Words that calls left on the stack, and that stay until they return. */
typedef struct {
    unsigned count;
    uint64_t addresses[MARK_LIMIT], words[MARK_LIMIT];
    uint64_t return_addresses; /* a bit for each word that is one; the rest are saved registers */
} Marks;

/* Takes those of the OVERLAP_FRAMES frames under the last of `walk`, which has more than that. */
void marks_take(Marks *marks, Walk walk, Memory *copy);
bool marks_equal(const Marks *first, const Marks *second);

typedef enum {
    LOOK_FAILED,     /* the frame has gone, or what lay above it was no possible stack */
    LOOK_SAME_SHAPE, /* the same calls stood, though perhaps made anew */
    LOOK_SAME_CALLS, /* and so did the registers that they saved */
} LookResult;

/* Walks from `position`, that of `frame`. `marks` may be empty. */
LookResult look_above(Walker *walker, CallSites *sites, const LiveThread *thread,
                      const Frame *frame, Position position, const Marks *marks, Walk *walk);
