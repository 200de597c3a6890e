/* Which stack called a region's body in a process at a given time. */
#pragma once

#include "common/experiment/experiment.h"

typedef struct OmpOpeners OmpOpeners;

/* Borrows `experiment`. */
OmpOpeners *omp_openers_new(const Experiment *experiment);
void omp_openers_free(OmpOpeners *openers);

/* `thread` was in `function` under `under`, for as long as `samples` would take. A thread's
 * sightings come together, in order of time. */
void omp_openers_add(OmpOpeners *openers, Id thread, Id function, Id under, uint64_t from_ns,
                     uint64_t to_ns, uint64_t samples);
/* After all those: the same of a worker, whose `under` lacks its outer frames. */
void omp_openers_add_partial(OmpOpeners *openers, Id worker, Id function, Id under);

/* The one thread of the worker's process that was seen to call `function`, or 0. */
Id omp_openers_thread(const OmpOpeners *openers, Id worker, Id function);
bool omp_openers_know(const OmpOpeners *openers, Id worker, Id function);
/* 0 if that is ambiguous or unknown. */
Id omp_openers_find(const OmpOpeners *openers, Id worker, Id function, uint64_t time_ns);
