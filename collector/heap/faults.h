/* Samples of a program's page faults, at a bounded rate, in order of time. */
#pragma once

#include <glib.h>

#include "collector/source/raw.h"

typedef struct Faults Faults;

/* Follows `pid` from its next exec on. null with errno set if the kernel refuses. */
Faults *faults_new(pid_t pid);
void faults_free(Faults *faults);

/* Queues what the kernel has recorded. */
void faults_collect(Faults *faults);
/* Takes the oldest sample off the queue, unless it is later than `until_ns`. It is valid until the
 * next call; its weight is the number of faults that it stands for. */
const RawRecord *faults_take(Faults *faults, uint64_t until_ns);
