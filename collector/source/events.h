/* Turns the names of events into what perf_event_open needs. It opens nothing. */
#pragma once

#include "collector/source/pmu.h"
#include "common/experiment/run_records.h"

/* One event on one PMU. On a hybrid processor, two plans have the same name. */
typedef struct {
    char *name;
    EventType type;
    struct perf_event_attr attr; /* what to count; the source adds how to sample it */
    cpu_set_t cpus;
    bool has_leader; /* it works only in a group under `leader` */
    struct perf_event_attr leader;
    bool any_operation; /* it samples all kinds of operation, of which loads and stores are kept */
} EventPlan;

/* An empty array of EventPlan. */
GArray *event_plans_new(void);

/* Adds the events of a list such as "cycles,cpu/event=0xc4,umask=0/,page-faults": generic and
 * software names, raw codes, events of sysfs under `root`, and libpfm4's names. */
bool event_plans_add(GArray *plans, const char *root, const char *list, GError **error);

/* Adds precise loads and stores by Intel PEBS or AMD IBS; nothing if the machine has neither. */
void event_plans_add_precise_memory(GArray *plans, const char *root);
