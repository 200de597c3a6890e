/* The ending of a noun that is counted. */
#pragma once

#include <stdint.h>

static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}
