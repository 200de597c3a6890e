/* The file that an experiment goes to: its name, and when an older file gives way. */
#pragma once

#include "common/experiment/experiment.h"

typedef struct Output Output;

/* Opens `path`, or with null the next free PROGRAM.N.ptu; if the Run has a rank, the name gains
 * `.rankR`. Borrows `experiment`. A file that was there is untouched until the first flush. */
Output *output_new(Experiment *experiment, const char *path, const char *program, GError **error);
/* A file that was made here and never flushed is removed. */
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

/* Appends what is new in the experiment. After a failure, the file stays readable as it is. */
bool output_flush(Output *output, GError **error);
const char *output_path(const Output *output);
