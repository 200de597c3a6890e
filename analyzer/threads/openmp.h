/* Turns the stacks of an OpenMP program into those of its source. */
#pragma once

#include "common/experiment/experiment.h"

/* Call once, after naming and merging. It adds Functions, Sites, Locations, Stacks, Regions and
 * Waits, and points samples and waits at new stacks, in which
 *   - the runtime's frames are gone, but for a leaf that is named by its construct, such as
 *     `[omp barrier]`;
 *   - a region's body (FUNCTION_OUTLINED) hangs under the code that opened it in workers too, or is
 *     the root where that is ambiguous;
 *   - the wait at a region's end hangs under its body, and `[omp idle]` under the serial code.
 * Without an OpenMP runtime among the modules or functions it does nothing. */
void openmp_rewrite_stacks(Experiment *experiment);
