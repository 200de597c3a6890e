/* Chooses the functions whose machine code is worth its room in the experiment. */
#pragma once

#include "collector/binary/namer.h"
#include "common/progress.h"

/* Counts of samples. */
typedef struct {
    uint64_t self, total;
} Heat;

/* `namers` is by Module and `heat` by Location. */
void keep_hottest_code(Experiment *experiment, Namer *const *namers, const Heat *heat,
                       uint64_t samples, Progress *progress);
