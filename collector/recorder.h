/* Turns raw records into an experiment: follows tasks and mappings, unwinds each sample, and lets
 * the observers add to it. It runs on one thread. */
#pragma once

#include "collector/binary/binaries.h"
#include "collector/code/graphs.h"
#include "collector/launch.h"
#include "collector/tasks.h"
#include "collector/unwind/unwinder.h"
#include "common/clock.h"

typedef struct {
    const CollectOptions *options;
    Experiment *experiment;
    Tasks *tasks;
    Binaries *binaries;
    Unwinder *unwinder;
    Graphs *graphs;
    /* What one observer offers the others, set by its `create`; null if it stayed out. */
    struct AccessFinder *accesses;
    struct Objects *objects;
    struct Heap *heap;
    bool live;         /* the program is running here and now: not an import */
    bool paused;       /* sampling is off for the moment */
    bool switch_storm; /* threads switch too often to record it: set by a tick, for the source */
    uint64_t start_ns; /* the run's time 0, on the clock of raw records */
    uint64_t sample_count;
    struct RecorderState *state;
} Recorder;

/* Makes an experiment with its Run, on the clock that starts at `start_ns`. Borrows `options`. */
Recorder *recorder_new(const CollectOptions *options, bool live, uint64_t start_ns);
void recorder_free(Recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

/* The Run, to be changed. */
static inline Run *recorder_run(Recorder *recorder) {
    return experiment_amend_run(recorder->experiment, 1);
}

/* A raw record's time as the experiment stores it. */
static inline uint64_t recorder_time(const Recorder *recorder, uint64_t raw_ns) {
    return MIN(raw_ns - MIN(raw_ns, recorder->start_ns), TIME_LIMIT_NS - 1);
}

static inline uint64_t recorder_now(const Recorder *recorder) {
    return recorder_time(recorder, clock_now_ns());
}

/* These follow the steps of an Observer, in this order. */
bool recorder_prepare(Recorder *recorder, Launch *launch, GError **error);
void recorder_start(Recorder *recorder, pid_t pid);
void recorder_add(Recorder *recorder, const RawRecord *record);
/* recorder_add() as a RawHandler. */
void recorder_handle(void *recorder, const RawRecord *record);
uint64_t recorder_tick(Recorder *recorder, uint64_t now_ns);
void recorder_flush(Recorder *recorder, uint64_t now_ns, bool last);
/* After the last flush: names the code and data. */
void recorder_finish(Recorder *recorder);
