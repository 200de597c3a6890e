/* Keeps the machine code from which the analyzer tells what a stack in an OpenMP runtime is doing,
 * however few samples that code has itself. */
#pragma once

#include "collector/binary/namer.h"

/* `namers` has one for each Module, or null. Every Location must have its Code. */
void omp_code_keep(Experiment *experiment, Namer *const *namers);
