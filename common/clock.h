/* Units of time, and the clock that every source stamps its records with. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>
#include <time.h>

#define MICROSECOND_NS UINT64_C(1000)
#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS UINT64_C(1000000000)
#define NEVER_NS UINT64_MAX

static inline uint64_t timespec_ns(struct timespec time) {
    return time.tv_sec * SECOND_NS + time.tv_nsec;
}

static inline uint64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return timespec_ns(now);
}

static inline uint64_t clock_now_ns(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

static inline uint64_t file_modified_ns(const struct stat *status) {
    return timespec_ns(status->st_mtim);
}
