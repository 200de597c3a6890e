/* A thread's last whole walk, and the words of memory that decided it.
 *
 * The outer frames of a thread's next sample are mostly the same. If a new walk reaches one of them
 * with the same registers, and those words are unchanged from there outwards, it would go on just
 * as the last one did, and can stop. The words are compared all at once, whereas a walk waits for
 * one cacheline of the copy after another. */
#pragma once

#include "collector/unwind/walk.h"

Precedent *precedent_new(void);
void precedent_free(Precedent *precedent);

/* A walk calls these in turn: the middle two for each frame. */
void precedent_begin(Precedent *precedent, const AddressSpace *space, const Memory *memory);
/* If the frames from `position` to the root are known, and fit in `room`, copies them to `frames`
 * and gives their number; else 0. */
size_t precedent_complete(Precedent *precedent, const Position *position, Frame *frames,
                          size_t room);
/* `position` is the frame's own, before the step to its caller. */
void precedent_add(Precedent *precedent, const Position *position);
void precedent_end(Precedent *precedent, Walk walk);
