/* Units of time, and the clock that every source stamps its records with. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>
#include <time.h>

#define MICROSECOND_NS UINT64_C(1000)
#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS UINT64_C(1000000000)
#define NEVER_NS UINT64_MAX

static inline uint64_t clock_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

static inline uint64_t file_modified_ns(const struct stat *status) {
    return status->st_mtim.tv_sec * SECOND_NS + status->st_mtim.tv_nsec;
}
