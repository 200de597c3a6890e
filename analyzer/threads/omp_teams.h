/* Tells what a worker was working or waiting for, from what its team's opener did at the time.
 *
 * Where regions last longer than the time between samples, that is certain. Where they are shorter,
 * the opener's nearby samples are only draws from what it does around then: they are good for
 * dividing waits in the right proportions, but not for naming a caller. */
#pragma once

#include "analyzer/threads/omp_stacks.h"

typedef struct OmpTeams OmpTeams;

/* Borrows both. The experiment's samples and waits must still have their first stacks. */
OmpTeams *omp_teams_new(const Experiment *experiment, OmpStacks *stacks);
void omp_teams_free(OmpTeams *teams);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OmpTeams, omp_teams_free)

/* The stack under which the region with the body `function` belongs; 0 if that is ambiguous. */
Id omp_teams_caller(const OmpTeams *teams, Id worker, Id function, uint64_t time_ns);
/* The body of the region in which a worker runs a task, or what a body ended in; 0 if unknown. */
Id omp_teams_region(OmpTeams *teams, Id worker, Id function, uint64_t time_ns);
/* What the opener was doing while a worker without program frames waited; null if unknown. */
const OmpStack *omp_teams_awaited(OmpTeams *teams, Id worker, WorkerPlace place, uint64_t time_ns);
/* The one region that a worker ever ran, if it is nested in another; else 0. */
Id omp_teams_nested_region(const OmpTeams *teams, Id worker);
