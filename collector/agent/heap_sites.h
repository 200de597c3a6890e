/* Finds the calls that led to an allocation, at the cost of a table lookup for each.
 *
 * The size of the frame around each return address is learned once, from the compiler's unwinder.
 * A walk ends at the program's own code, which the collector points out. `frame` is the canonical
 * frame address of the allocating function. */
#pragma once

#include "collector/agent/agent.h"
#include "collector/agent/heap_area.h"
#include "common/isa/frames.h"

/* Sites that stand for one call come first, so that longer chains do not displace them. */
enum { CALL_SITE_COUNT = SITE_COUNT / 2 };
extern HeapSite heap_sites[SITE_COUNT] __attribute__((visibility("hidden")));

/* A Site's `frame` is UNKNOWN_FRAME, LAST_FRAME, or a size in bytes and perhaps
 * KEEPS_FRAME_POINTER. */
enum {
    UNKNOWN_FRAME = 0,
    LAST_FRAME = 2, /* no caller can be found by a fixed distance */
    KEEPS_FRAME_POINTER = 1,
};

/* After every exec and fork. */
void heap_sites_start(HeapArea *area);
/* Other code may take a library's addresses before dlclose has even returned, so all frames are
 * forgotten at the first of these, and none is remembered until the second. */
void heap_sites_before_unload(void);
void heap_sites_after_unload(void);

/* The Site of the outermost call that matters; 0 if the table is full. */
uint32_t heap_sites_walk(const uint64_t *frame);

/* Return addresses up to the program's own code and a few beyond, for its own wrappers. */
size_t heap_sites_trace(const uint64_t *frame, uint64_t addresses[HEAP_MOST_FRAMES]);

HOT uint64_t site_key(uint32_t callee, uint64_t address) {
    return (uint64_t)callee << ADDRESS_BITS | address;
}

/* Where a Site is looked for first. The address is not mixed: each step of a walk waits for it. */
HOT uint64_t site_place(uint64_t callee, uint64_t address) {
    return (callee ? CALL_SITE_COUNT : 0) + (address + 9 * callee) % CALL_SITE_COUNT;
}

/* A frame with a frame pointer may vary in size. It has the learned size if its frame pointer has
 * the value that follows from that; and some function further in has saved the frame pointer. */
HOT bool has_frame_pointer(const uint64_t *innermost, const uint64_t *start, const uint64_t *end) {
    enum { MOST_WORDS = 1024 };
    for (const uint64_t *word = start - 1; word >= innermost && start - word < MOST_WORDS; word--)
        if (*word == (uintptr_t)frame_pointer_of(end))
            return true;
    return false;
}

/* The frame of the function that `frame` returns to, which has this `shape`; or null. */
HOT const uint64_t *outer_frame(uint32_t shape, const uint64_t *frame, const uint64_t *innermost) {
    if (UNLIKELY(shape <= LAST_FRAME))
        return nullptr;
    const uint64_t *outer = frame + shape / sizeof *frame;
    if (UNLIKELY(shape & KEEPS_FRAME_POINTER) && !has_frame_pointer(innermost, frame, outer))
        return nullptr;
    return UNLIKELY(frame_return_address(outer) >> ADDRESS_BITS) ? nullptr : outer;
}

/* What heap_sites_walk gives, for most calls straight from the program's own code. */
HOT bool heap_sites_recall_call(const uint64_t *frame, uint64_t *site) {
    uint64_t address = frame_return_address(frame);
    const HeapSite *call = &heap_sites[ *site = site_place(0, address)];
    return LIKELY(call->key == address) && LIKELY(call->owner == OWNER_PROGRAM);
}

/* What it gives for most chains of calls that it has walked before; else 0. */
HOT uint64_t heap_sites_recall_chain(const uint64_t *frame) {
    const uint64_t *innermost = __builtin_frame_address(0);
    for (uint64_t chain = 0;;) {
        uint64_t address = frame_return_address(frame), key = site_key(chain, address);
        const HeapSite *site = &heap_sites[chain = site_place(chain, address)];
        if (UNLIKELY(site->key != key))
            return 0;
        if (site->owner == OWNER_PROGRAM)
            return chain;
        uint32_t shape = site->frame;
        if (UNLIKELY(site->owner == OWNER_UNKNOWN || shape == UNKNOWN_FRAME))
            return 0;
        if (!(frame = outer_frame(shape, frame, innermost)))
            return chain;
    }
}
