/* Looks at a live thread through /proc, without stopping it. */
#pragma once

#include "collector/recorder.h"
#include "collector/waits/ledger.h"

enum { REMEMBERED_PLACES = 4 };

/* Starts as all zeros but for the ids. */
typedef struct {
    pid_t pid, tid;
    bool refused; /* this user may not see where it is blocked */
    /* The stacks that were last read whole, for waits that end before theirs can be. */
    struct {
        uint64_t sp, pc;
        Id stack;
    } places[REMEMBERED_PLACES];
    unsigned place_count;
} Probe;

/* False if the thread is gone, or the kernel keeps no such counts. `migrations` cost more. */
bool probe_counters(const Probe *probe, SchedulerCounters *counters, bool with_migrations);

/* Fills in `sighting` if the thread is blocked. */
bool probe_blocked(Probe *probe, Recorder *recorder, Sighting *sighting);
