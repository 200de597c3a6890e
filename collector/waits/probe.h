/* Looks at a live thread through /proc, without stopping it. */
#pragma once

#include "collector/recorder.h"
#include "collector/waits/ledger.h"

typedef enum {
    PROBE_BLOCKED,
    PROBE_MISSED,  /* it is running, ready to run, or gone */
    PROBE_REFUSED, /* this user may not look */
} ProbeResult;

/* Fills in `sighting` if the thread is blocked. It may have run between the sighting's times all
 * the same: only the scheduler's records can rule that out. */
ProbeResult probe_thread(Recorder *recorder, LiveThread *thread, Sighting *sighting);

/* False if the thread is gone, or the kernel keeps no such counts. */
bool probe_counters(pid_t pid, pid_t tid, SchedulerCounters *counters);
