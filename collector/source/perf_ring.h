/* A perf_event descriptor's ring buffer, read in place. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <sys/types.h>

/* The system call, with close-on-exec: a descriptor, or -1 with errno set. */
int perf_event_open(struct perf_event_attr *attr, pid_t tid, int cpu, int group_fd);

typedef struct PerfRing PerfRing;

/* Maps `size` bytes, a power of two of at least a page. Borrows `fd`. null with errno set on
 * failure: EPERM means that the limit on locked memory is reached. */
PerfRing *perf_ring_new(int fd, size_t size);
/* Halves the size until it can be locked. */
PerfRing *perf_ring_new_at_most(int fd, size_t size);
void perf_ring_free(PerfRing *ring);

/* The oldest record, or null. It stays valid, and its space taken, until perf_ring_pop(). */
const struct perf_event_header *perf_ring_peek(PerfRing *ring);
void perf_ring_pop(PerfRing *ring);
