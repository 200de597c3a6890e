/* The experiment file, whose format ptu-experiment(5) describes. */
#pragma once

#include "common/experiment/experiment.h"

/* Reads a file. Of one that was cut short, it gives what is whole and adds a Note; damage before
 * the end is an error. Every link of the result is valid, and there is exactly one Run. */
Experiment *experiment_read(const char *path, GError **error);
/* The same from memory; `name` is for messages. */
Experiment *experiment_parse(const uint8_t *bytes, size_t size, const char *name, GError **error);
/* Reads only the start of a file, for its Run's `group`, `rank` and `start_unix_ns`. */
bool experiment_peek(const char *path, Run *run, GError **error);

typedef struct ExperimentWriter ExperimentWriter;

/* Takes `fd` and borrows `experiment`; `name` is for messages. */
ExperimentWriter *experiment_writer_new(Experiment *experiment, int fd, const char *name);
/* Appends what was added or amended since the last flush, and drops the streamed records from
 * memory. After a failure the file stays readable as it is, and later flushes fail alike. */
bool experiment_writer_flush(ExperimentWriter *writer, GError **error);
void experiment_writer_free(ExperimentWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExperimentWriter, experiment_writer_free)
