/* Finds the calls that led to an allocation, at the cost of a table lookup for each.
 *
 * The size of the frame around each return address is learned once, from the compiler's unwinder.
 * A walk ends at the program's own code, which the collector points out. `frame` is the canonical
 * frame address of the allocating function. */
#pragma once

#include "collector/agent/heap_area.h"
#include "common/isa/frames.h"

/* Sites that stand for one call are in the first half, so that longer chains do not displace them.
 */
extern HeapSite heap_sites[SITE_COUNT] __attribute__((visibility("hidden")));

void heap_sites_start(HeapArea *area);

/* The Site of the outermost call that matters; 0 if the table is full. */
uint32_t heap_sites_walk(const uint64_t *frame);

/* The same, where the program's own code is known to have called the allocator; else 0. */
static inline uint32_t heap_sites_find_own(const uint64_t *frame) {
    uint64_t address = frame_return_address(frame);
    uint32_t site = site_hash(address) / 2;
    return heap_sites[site].key == address && heap_sites[site].own ? site : 0;
}

/* Return addresses up to the program's own code and a few beyond, for its own wrappers. */
size_t heap_sites_trace(const uint64_t *frame, uint64_t addresses[HEAP_MOST_FRAMES]);
