/* What the kernel says of its performance monitoring units (PMUs). */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <sched.h>

#define PMU_FOLDER "/sys/bus/event_source/devices"

/* A PMU is a folder under `root`, which is PMU_FOLDER outside tests. */
typedef struct {
    const char *root, *name;
} Pmu;

/* Whether it has the file `folder`/`name`. `folder` may be empty. */
bool pmu_has(Pmu pmu, const char *folder, const char *name);
/* Its `type` for perf_event_attr; -1 if there is no such PMU. */
int pmu_type(Pmu pmu);
/* The CPUs that it serves: on a hybrid processor, those of one kind. */
cpu_set_t pmu_cpus(Pmu pmu);

/* Sets `attr`'s type and configuration from terms such as "event=0xcd,umask=1" or
 * "mem-loads,ldlat=30". */
bool pmu_configure(Pmu pmu, const char *terms, struct perf_event_attr *attr, GError **error);
