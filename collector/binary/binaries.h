/* The binaries behind an experiment's modules, each opened once however many processes map it. */
#pragma once

#include "collector/address_space.h"
#include "collector/source/raw.h"

typedef struct Binaries Binaries;

/* Borrows `experiment`. */
Binaries *binaries_new(Experiment *experiment);
void binaries_free(Binaries *binaries);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binaries, binaries_free)

Experiment *binaries_experiment(const Binaries *binaries);

/* Sets `module`, `binary` and `bias` for an executable mapping of process `pid`, and adds the
 * Module if it is new. With `live` false, the process is not on this machine: /proc is no guide.
 * The mapping's `time_ns` and the Run's `start_unix_ns` tell whether a file has changed since. */
void binaries_resolve(Binaries *binaries, pid_t pid, bool live, const RawMap *map,
                      Mapping *mapping);

/* null if the module has no readable image. A module that was not resolved here, as in the file
 * of a collector that was killed, is opened now if its identity still matches. */
Binary *binaries_get(Binaries *binaries, Id module);

/* Names every Location and variable, adds the code that reports need, and sets the Run's `named`.
 * `stack_samples` has an element for each Stack: the samples that ended there. */
void binaries_name_all(Binaries *binaries, const uint64_t *stack_samples);
