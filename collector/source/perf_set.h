/* The descriptors and rings of the planned events: an inherited event can be mapped only for one
 * CPU, so each is opened on every CPU, and those of a CPU share its ring. */
#pragma once

#include "collector/source/events.h"
#include "collector/source/perf_ring.h"

/* Counters that are never sampled. */
enum { GROUP_LEADER = -1, SWITCH_TRACKER = -2 };

typedef struct {
    int fd;
    int plan; /* its index, or one of those */
    uint64_t id;
} PerfCounter;

typedef struct {
    int cpu;
    PerfRing *ring;
    size_t size;
    int fd; /* borrowed from the counter that it was mapped from */
} CpuRing;

typedef struct {
    GArray *counters, *rings;
    int epoll_fd; /* readable when a ring is half full, until perf_set_acknowledge() */
    int stray_fd; /* the same for the smaller rings, of CPUs that the program may not use at first
                   */
    size_t ring_size; /* of the others */
} PerfSet;

/* Opens `plans`, the timer first, on a child from its exec on, or on every thread of a process that
 * is `running`. The rings are the largest that the limit on locked memory allows. */
PerfSet *perf_set_new(const GArray *plans, pid_t pid, bool running, GError **error);
void perf_set_free(PerfSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfSet, perf_set_free)

/* The least time in which the timer fills a ring of the full size so far that it asks for a drain.
 */
uint64_t perf_set_filling_ns(const PerfSet *set, uint64_t period_ns);
void perf_set_acknowledge(PerfSet *set);
