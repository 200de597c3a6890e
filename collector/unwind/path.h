/* Adds stacks to the experiment. A Path remembers the last one, since the next stack of a thread
 * mostly has the same outer frames, and those need no look-up. */
#pragma once

#include "collector/unwind/walk.h"

typedef struct Path Path;

/* Borrows both. */
Path *path_new(Experiment *experiment, Rules *rules);
void path_free(Path *path);

/* The Stack of `frames`, innermost first, as called from `outer`. */
Id path_intern(Path *path, Id outer, const Frame *frames, size_t count);
/* The Stack of the `depth` outermost of the frames that were last given, or `outer` for 0. */
Id path_prefix(const Path *path, size_t depth);
