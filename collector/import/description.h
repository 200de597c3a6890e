/* Describes an imported recording in the experiment's own terms. */
#pragma once

#include "collector/import/perf_file.h"
#include "collector/recorder.h"

/* Fills in the Run, adds an Event for each event that has samples, and sets their `event`.
 * `end_unix_ns` dates a file that does not give the time of day. */
void describe_recording(Recorder *recorder, PerfFile *file, uint64_t end_unix_ns);
