/* Which events a run samples and how, and whether this kernel accepts them. */
#pragma once

#include "collector/options.h"
#include "collector/source/events.h"
#include "common/experiment/experiment.h"

/* What this kernel lets this user do. */
typedef struct {
    int refusal; /* the errno if perf_event is refused altogether; else 0 */
    bool kernel; /* sample in the kernel too */
    bool build_ids, lost_counts;
} PerfAbilities;

PerfAbilities perf_abilities(void);

/* The EventPlans of a run, each tried and complete. The first is the timer that ranks everything,
 * and that brings the records of tasks, mappings and context switches. Notes what it leaves out. */
GArray *perf_plan_run(const CollectOptions *options, PerfAbilities abilities,
                      Experiment *experiment, unsigned *frequency_hz, GError **error);

/* Completes the plan's attributes, but for what depends on a ring's size. */
void event_plan_complete(EventPlan *plan, PerfAbilities abilities, unsigned frequency_hz);

/* Opens the event on this process and closes it again: 0, or the errno. */
int event_plan_try(const EventPlan *plan);
