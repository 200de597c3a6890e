/* What the user asked the collector to do. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

typedef enum {
    ANALYSIS_HOTSPOTS,
    ANALYSIS_MEMORY,
    ANALYSIS_EVENTS,
    ANALYSIS_CALLS,
    ANALYSIS_COUNT
} Analysis;

static inline const char *analysis_name(Analysis analysis) {
    return (const char *[]){"hotspots", "memory", "events", "calls"}[analysis];
}

/* A prime, so that sampling does not fall in step with work that repeats every millisecond. */
enum { DEFAULT_FREQUENCY_HZ = 997 };

/* Everything is borrowed. Lists end with null, and may be null. */
typedef struct {
    char **command;
    char **environment; /* NAME=VALUE, on top of the collector's own */
    const char *folder; /* where the command runs */
    pid_t attach_pid;   /* instead of a command */
    const char *output; /* null for PROGRAM.N.ptu */
    Analysis analysis;
    char **events;
    unsigned frequency_hz; /* 0 for the default */
    uint64_t delay_ns, duration_ns;
    bool paused;                                 /* until `ptu resume` */
    char **counted_modules, **counted_functions; /* for ANALYSIS_CALLS */
} CollectOptions;
