/* Records that say what ran, and how it was measured. */
#pragma once

#include "common/experiment/schema.h"

/* What a run measured. A view gives null and a note, never 0, for what it did not. */
typedef enum {
    MEASURED_STACKS = 1 << 0,
    MEASURED_KERNEL = 1 << 1,      /* samples were taken in the kernel too */
    MEASURED_CPU_TIME = 1 << 2,    /* Run.cpu_ns */
    MEASURED_CPU_NUMBERS = 1 << 3, /* Sample.cpu */
    MEASURED_ADDRESSES = 1 << 4,   /* data addresses, from registers or precise events */
    MEASURED_WATCHPOINTS = 1 << 5,
    MEASURED_PRECISE_MEMORY = 1 << 6, /* latency, cache level and HITM */
    MEASURED_HEAP = 1 << 7,           /* allocation sites */
    MEASURED_FIRST_TOUCH = 1 << 8,
    MEASURED_SWITCHES = 1 << 9, /* context switches */
    MEASURED_CALLS = 1 << 10,
} Measured;

enum { NO_RANK = -1, NO_EXIT_STATUS = -1 };

/* One collector's work. A file holds one; a merged experiment holds one for each rank. */
typedef struct {
    uint64_t group; /* equal among the rank files of one job */
    int32_t rank;
    Id command, host, isa, source, analysis; /* strings; isa as in `uname -m` */
    uint64_t start_unix_ns;
    uint64_t wall_ns;
    uint64_t cpu_ns; /* user and kernel time of all threads while sampling was on */
    uint32_t cpus;   /* that the program was allowed to use */
    uint32_t frequency_hz;
    uint32_t measured; /* Measured bits */
    uint64_t lost_samples, throttled_ns;
    int32_t exit_status; /* as a shell gives it */
    bool named;          /* the collector lived to name the code and data */
} Run;

/* Whether two files are ranks of one job. Launchers reuse their job names in time, so the ranks
 * must also have begun within minutes of each other. */
static inline bool runs_belong_together(const Run *a, const Run *b) {
    const uint64_t slack_ns = UINT64_C(600000000000);
    return a->group == b->group && a->start_unix_ns - b->start_unix_ns + slack_ns < 2 * slack_ns;
}

/* Something that the reader of a report should know, such as what could not be measured. */
typedef struct {
    Id text;
} Note;

typedef enum {
    EVENT_TIME,   /* weights are nanoseconds of CPU time */
    EVENT_COUNT,  /* weights are occurrences */
    EVENT_MEMORY, /* precise loads or stores: weights are occurrences, and stacks have one frame */
    EVENT_TYPE_COUNT,
} EventType;

/* The first event is the one by which reports rank. */
typedef struct {
    Id name;
    uint8_t type;
    uint32_t running_ppm; /* the share of time that it had a counter, if multiplexed; else 0 */
} Event;

typedef struct {
    Id run, parent;
    uint32_t pid;
    Id name;
} Process;

/* Reports number threads by their Id, which follows the order of creation. */
typedef struct {
    Id process;
    uint32_t tid;
    Id name;
    uint64_t start_ns;
    uint64_t end_ns; /* means nothing unless `ended`: the thread outlived the recording */
    bool ended;
} Thread;

#define RUN_RECORDS(X)             \
    X(Run, run, runs)              \
    X(Note, note, notes)           \
    X(Event, event, events)        \
    X(Process, process, processes) \
    X(Thread, thread, threads)
