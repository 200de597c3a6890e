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
/* A return address with its Site beneath it, by the address's last bits. */
enum { OWN_CALL_COUNT = 1 << 16 };
extern _Atomic uint64_t heap_own_calls[OWN_CALL_COUNT] __attribute__((visibility("hidden")));

void heap_sites_start(HeapArea *area);
/* For when other code may come to lie at the same addresses. */
void heap_sites_forget_frames(void);

/* The Site of the outermost call that matters; 0 if the table is full. */
uint32_t heap_sites_walk(const uint64_t *frame);

/* The same, where the program's own code has lately called the allocator from there; else at least
 * SITE_COUNT. */
static inline uint64_t heap_sites_recall(const uint64_t *frame) {
    uint64_t address = frame_return_address(frame);
    return atomic_load_explicit(&heap_own_calls[address % OWN_CALL_COUNT], memory_order_relaxed) ^
           address << SITE_BITS;
}

/* Return addresses up to the program's own code and a few beyond, for its own wrappers. */
size_t heap_sites_trace(const uint64_t *frame, uint64_t addresses[HEAP_MOST_FRAMES]);
