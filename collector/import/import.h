/* Turns a recording of `perf record` into an experiment. */
#pragma once

#include "collector/recorder.h"

typedef struct {
    const uint8_t *bytes;
    size_t size;
    const char *name; /* for messages */
    uint64_t modified_unix_ns;
} PerfData;

/* Writes what is new in `experiment`, and drops its streamed records. */
typedef bool ImportWriter(void *context, Experiment *experiment, GError **error);

/* Gives a finished Recorder. `data` may hold anything. `write` is first called once all of it has
 * been found sound, then every so many samples, and at the end; with null they stay in memory. */
Recorder *import_perf_data(const PerfData *data, ImportWriter *write, void *context,
                           GError **error);
