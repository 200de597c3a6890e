/* An observer adds one kind of measurement to a recording. Any step but `create` may be null.
 * Times are on the clock of raw records. */
#pragma once

#include "collector/recorder.h"

typedef struct {
    /* After the source is chosen and before the program is forked; `launch` is null for an attach
     * or an import. Gives the state for the other steps, or null, with no error, to stay out. */
    void *(*create)(Recorder *recorder, Launch *launch, GError **error);
    /* The program exists: it is about to exec, or was attached to. Not called for an import. */
    void (*start)(void *state, pid_t pid);
    /* Any record of a thread but a sample, after tasks and mappings have taken it in. */
    void (*record)(void *state, LiveThread *thread, const RawRecord *record);
    /* May fill in `sample`, whose stack is not yet known, and move `leaf`, the address in the
     * process that is charged with it. Gives false to drop the sample. */
    bool (*sample)(void *state, LiveThread *thread, const RawRecord *record, Sample *sample,
                   uint64_t *leaf);
    /* All records up to `now_ns` are in. Comes with every wake of the collector, at least 20 times
     * a second, and never in an import. Gives the latest time for the next tick, or NEVER_NS. */
    uint64_t (*tick)(void *state, uint64_t now_ns);
    /* The experiment is about to be written: add what has been held back. */
    void (*flush)(void *state, uint64_t now_ns, bool last);
    void (*free)(void *state);
} Observer;

/* recorder.c has the order in which they are called. */
extern const Observer access_observer; /* data addresses, and the objects that hold them */
extern const Observer heap_observer;   /* allocation sites and first touch */
extern const Observer watch_observer;  /* watchpoints on suspect cachelines */
extern const Observer stride_observer; /* strides of the accesses in loops */
extern const Observer wait_observer;   /* thread states, and the stacks of blocked threads */
extern const Observer call_observer;   /* exact call counts */
