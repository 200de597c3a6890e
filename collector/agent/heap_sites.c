#include "collector/agent/heap_sites.h"

#include <errno.h>
#include <unwind.h>

enum {
    UNKNOWN_FRAME = 0,
    LAST_FRAME = 1, /* no caller can be found by a fixed distance */
    MOST_PROBES = 16,
    FRAMES_BEYOND_OWN = 2,
    /* Until the collector answers, a walk does not know where to stop, and every path to a new
     * call would take up Sites. So those for long chains are rationed. */
    FIRST_CHAIN_SITES = 2048,
    CHAIN_SITES_PER_STAMP = 128,
};

HeapSite heap_sites[SITE_COUNT];
_Atomic uint64_t heap_own_calls[OWN_CALL_COUNT];
static HeapArea *area;
static _Atomic int chain_sites_left = FIRST_CHAIN_SITES;
static _Atomic uint64_t ration_stamp;

void heap_sites_start(HeapArea *shared) {
    area = shared;
}

void heap_sites_forget_frames(void) {
    for (HeapSite *site = heap_sites; site < heap_sites + SITE_COUNT / 2; site++)
        if (site->frame_bytes)
            site->frame_bytes = UNKNOWN_FRAME;
}

static bool take_ration(void) {
    uint64_t stamp = area->stamp;
    if (chain_sites_left <= 0 && ration_stamp != stamp) {
        ration_stamp = stamp;
        chain_sites_left = CHAIN_SITES_PER_STAMP;
    }
    return chain_sites_left > 0 && chain_sites_left-- > 0;
}

static void ask_about(uint64_t address) {
    BlockMessage *message = mailbox_claim(&area->mailbox, HEAP_ASK, sizeof *message);
    if (message) {
        message->address = address;
        mailbox_send(&area->mailbox, &message->header);
    }
}

static inline uint32_t find_site(uint32_t callee, uint64_t address) {
    enum { HALF = SITE_COUNT / 2 };
    uint64_t key = (uint64_t)callee << ADDRESS_BITS | address;
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        uint32_t site = (callee ? HALF : 0) + (site_hash(key) / 2 + probe) % HALF;
        uint64_t present = heap_sites[site].key;
        if (present == key)
            return site;
        if (present || !site)
            continue;
        if (callee >= HALF && !take_ration())
            return 0;
        if (atomic_compare_exchange_strong(&heap_sites[site].key, &present, key) && !callee)
            ask_about(address);
        if (!present || present == key)
            return site;
    }
    return 0;
}

static inline bool is_own(HeapSite *site, uint64_t address) {
    if (!site->own && area->own_code[site_hash(address)] == address)
        site->own = true;
    return site->own;
}

typedef struct {
    const uint64_t *start; /* the stack pointer of the function in question */
    const uint64_t *end;   /* its canonical frame address, once found */
    const uint64_t *frame_pointer;
    bool reached;
} Lesson;

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *data) {
    Lesson *lesson = data;
    const uint64_t *stack_pointer = (void *)_Unwind_GetCFA(context);
    if (lesson->reached) {
        int interrupted = 0;
        if (_Unwind_GetIPInfo(context, &interrupted) && !interrupted)
            lesson->end = stack_pointer;
        return _URC_END_OF_STACK;
    }
    lesson->reached = stack_pointer == lesson->start;
    if (lesson->reached)
        lesson->frame_pointer = (void *)_Unwind_GetGR(context, REGISTER_FP);
    return stack_pointer > lesson->start ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static __attribute__((noinline)) void learn_frame(HeapSite *site, const uint64_t *start) {
    int saved_errno = errno;
    Lesson lesson = {.start = start};
    _Unwind_Backtrace(visit_frame, &lesson);
    errno = saved_errno;
    const uint64_t *end = lesson.end, *pointer = lesson.frame_pointer;
    bool plain = end > start && end - start < INT32_MAX / 8;
    site->keeps_frame_pointer = plain && pointer == frame_pointer_of(end);
    /* A function that realigns its stack keeps a copy of its return address, at varying depth. */
    bool realigned = plain && pointer >= start && pointer < frame_pointer_of(end) &&
                     pointer[1] == frame_return_address(end);
    atomic_thread_fence(memory_order_release);
    site->frame_bytes = plain && !realigned ? (end - start) * sizeof *start : LAST_FRAME;
}

/* A frame with a frame pointer may vary in size. It has the learned size if its frame pointer has
 * the value that follows from that; and some function further in has saved the frame pointer. */
static bool has_frame_pointer(const uint64_t *innermost, const uint64_t *start,
                              const uint64_t *end) {
    enum { MOST_WORDS = 1024 };
    for (const uint64_t *word = start - 1; word >= innermost && start - word < MOST_WORDS; word--)
        if (*word == (uintptr_t)frame_pointer_of(end))
            return true;
    return false;
}

/* The frame of the function that `frame` returns to, or NULL. */
static inline const uint64_t *outer_frame(HeapSite *site, const uint64_t *frame,
                                          const uint64_t *innermost) {
    if (site->frame_bytes == UNKNOWN_FRAME)
        learn_frame(site, frame);
    uint32_t bytes = site->frame_bytes;
    atomic_thread_fence(memory_order_acquire);
    const uint64_t *outer = frame + bytes / sizeof *frame;
    if (bytes <= LAST_FRAME ||
        (site->keeps_frame_pointer && !has_frame_pointer(innermost, frame, outer)))
        return NULL;
    return frame_return_address(outer) >> ADDRESS_BITS ? NULL : outer;
}

uint32_t heap_sites_walk(const uint64_t *frame) {
    const uint64_t *innermost = __builtin_frame_address(0);
    uint64_t address = frame_return_address(frame);
    uint32_t call = find_site(0, address), chain = call;
    if (call && is_own(&heap_sites[call], address))
        atomic_store_explicit(&heap_own_calls[address % OWN_CALL_COUNT],
                              address << SITE_BITS | call, memory_order_relaxed);
    for (int depth = 1; call && depth < HEAP_MOST_FRAMES; depth++) {
        if (is_own(&heap_sites[call], frame_return_address(frame)))
            break;
        frame = outer_frame(&heap_sites[call], frame, innermost);
        uint32_t longer = frame ? find_site(chain, frame_return_address(frame)) : 0;
        if (!longer)
            break;
        chain = longer;
        call = find_site(0, frame_return_address(frame));
    }
    return chain;
}

size_t heap_sites_trace(const uint64_t *frame, uint64_t addresses[HEAP_MOST_FRAMES]) {
    const uint64_t *innermost = __builtin_frame_address(0);
    size_t count = 0, limit = HEAP_MOST_FRAMES;
    while (frame) {
        uint64_t address = addresses[count++] = frame_return_address(frame);
        uint32_t call = count < limit ? find_site(0, address) : 0;
        if (!call)
            break;
        if (is_own(&heap_sites[call], address) && count + FRAMES_BEYOND_OWN < limit)
            limit = count + FRAMES_BEYOND_OWN;
        frame = outer_frame(&heap_sites[call], frame, innermost);
    }
    return count;
}
