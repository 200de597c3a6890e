/* Where the code that counts calls stands in for a module's own, so that a stack which passes
 * through it reads as if nothing had been patched. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* From `offset` in the mapping on, the program is as if at the module's address `origin`, but for
 * `stack_bytes` more on its stack. */
typedef struct {
    uint32_t offset, stack_bytes;
    uint64_t origin;
} DetourSpan;

/* In order of offset. There is at least one. */
typedef struct Detours {
    DetourSpan *spans;
    size_t count;
} Detours;

static inline const DetourSpan *detours_find(const Detours *detours, uint64_t offset) {
    size_t low = 0;
    for (size_t high = detours->count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(detours->spans[middle].offset <= offset ? &low : &high) = middle;
    }
    return &detours->spans[low];
}
