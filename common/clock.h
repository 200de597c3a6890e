/* Units of time, and the clock that every source stamps its records with. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>
#include <time.h>

constexpr uint64_t MICROSECOND_NS = 1000;
constexpr uint64_t MILLISECOND_NS = 1'000'000;
constexpr uint64_t SECOND_NS = 1'000'000'000;
constexpr uint64_t NEVER_NS = UINT64_MAX;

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
