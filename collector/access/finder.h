/* Finds the memory access behind a sample or a trap, with a plan that is made once an address. */
#pragma once

#include "collector/access/plan.h"
#include "collector/code/graphs.h"
#include "collector/tasks.h"

typedef struct AccessFinder AccessFinder;

/* Borrows `graphs`. */
AccessFinder *access_finder_new(Graphs *graphs);
void access_finder_free(AccessFinder *finder);

/* For a thread of `process` that stopped with `ip` as its next instruction. */
FoundAccess access_finder_find(AccessFinder *finder, const LiveProcess *process, uint64_t ip,
                               const Snapshot *snapshot, Stop stop);
