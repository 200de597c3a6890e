/* Finds the loops in source text. Line tables often leave out a loop's own line, above all under
 * OpenMP and for loops without a condition, and the source may be gone when a report is made. */
#pragma once

#include "common/experiment/experiment.h"

/* Adds the LoopStatements of the file whose path is the string `file`. Text that is not Fortran by
 * its name is read as a language with braces. */
void loop_statements_add(Experiment *experiment, Id file, const char *text, size_t size);
