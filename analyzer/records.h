/* What follows from an experiment's records at a glance. */
#pragma once

#include "common/clock.h"
#include "common/experiment/experiment.h"

static inline const char *function_source_name(const Experiment *experiment, Id function) {
    return experiment_text(experiment, experiment->functions.at[function].name);
}

static inline Id site_outermost(const Experiment *experiment, Id site) {
    while (experiment->sites.at[site].inlined_at)
        site = experiment->sites.at[site].inlined_at;
    return site;
}

/* The function that holds the location's machine code, whatever is inlined there. */
static inline Id location_outer_function(const Experiment *experiment, Id location) {
    return experiment->sites.at[site_outermost(experiment, experiment->locations.at[location].site)]
        .function;
}

static inline bool thread_is_main(const Experiment *experiment, const Thread *thread) {
    return thread->tid == experiment->processes.at[thread->process].pid;
}

/* The first event whose weights are time, or 0. */
static inline Id time_event(const Experiment *experiment) {
    FOR_EACH_RECORD (event, experiment->events)
        if (event->type == EVENT_TIME)
            return ID_OF(event, experiment->events);
    return 0;
}

/* Between a thread's samples, rounded up; a millisecond if the run does not say. */
static inline uint64_t run_period_ns(const Run *run) {
    return run->frequency_hz ? (SECOND_NS + run->frequency_hz - 1) / run->frequency_hz
                             : MILLISECOND_NS;
}
