/* Finds the files that make up an experiment: one, or `NAME.rankN.ptu` for each rank of a job. */
#pragma once

#include "common/experiment/experiment.h"

/* The names of the `count` newest experiments in the current folder, the oldest first. */
char **newest_experiments(unsigned count, GError **error);

/* The names, which may be null, but only the first of those that are ranks of one job. */
char **distinct_experiments(char *const *names);

typedef struct {
    char *path;
    Run run; /* as experiment_peek() gives it */
} ExperimentFile;

/* The files of the experiment that `name` names, by rank, in an array that frees them. Any rank's
 * file names the job, and so does `NAME.ptu` if there is no such file. The paths of rank files
 * that could not be read go to `unreadable`, which takes them. */
GArray *experiment_files(const char *name, GPtrArray *unreadable, GError **error);
