#include "collector/agent/heap_sites.h"

#include <errno.h>
#include <unwind.h>

enum {
    MOST_PROBES = 16,
    FRAMES_BEYOND_OWN = 2,
    /* Until the collector answers, a walk does not know where to stop, and every path to a new
     * call would take up Sites. So those for long chains are rationed. */
    FIRST_CHAIN_SITES = 2048,
    CHAIN_SITES_PER_STAMP = 128,
};

HeapSite heap_sites[SITE_COUNT];
static HeapArea *area;
static _Atomic int chain_sites_left = FIRST_CHAIN_SITES;
static _Atomic uint64_t ration_stamp;
static atomic_int unloading;

void heap_sites_start(HeapArea *shared) {
    area = shared;
    unloading = 0;
}

void heap_sites_after_unload(void) {
    unloading--;
}

void heap_sites_before_unload(void) {
    unloading++;
    for (HeapSite *site = heap_sites; site < heap_sites + SITE_COUNT; site++)
        if (site->frame != UNKNOWN_FRAME)
            site->frame = UNKNOWN_FRAME;
}

static bool take_ration(void) {
    uint64_t stamp = area->stamp;
    if (chain_sites_left <= 0 && ration_stamp != stamp) {
        ration_stamp = stamp;
        chain_sites_left = CHAIN_SITES_PER_STAMP;
    }
    return chain_sites_left > 0 && chain_sites_left-- > 0;
}

/* Once with each stamp, since a question may be lost and an answer overwritten. */
static void ask_about(HeapSite *call, uint64_t address) {
    uint8_t turn = area->stamp % TURN_COUNT + 1;
    if (call->asked == turn)
        return;
    call->asked = turn;
    BlockMessage *message = mailbox_claim(&area->mailbox, HEAP_ASK, sizeof *message);
    if (message) {
        message->address = address;
        mailbox_send(&area->mailbox, &message->header);
    }
}

static inline uint32_t find_site(uint32_t callee, uint64_t address) {
    uint64_t key = site_key(callee, address);
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        uint32_t site = site_place(callee, address + probe);
        uint64_t present = heap_sites[site].key;
        if (present == key)
            return site;
        if (present || !site)
            continue;
        if (callee >= CALL_SITE_COUNT && !take_ration())
            return 0;
        if (atomic_compare_exchange_strong(&heap_sites[site].key, &present, key) || present == key)
            return site;
    }
    return 0;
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

[[gnu::noinline]] static uint32_t measure_frame(const uint64_t *start) {
    int saved_errno = errno;
    Lesson lesson = {.start = start};
    _Unwind_Backtrace(visit_frame, &lesson);
    errno = saved_errno;
    const uint64_t *end = lesson.end, *pointer = lesson.frame_pointer;
    if (end <= start || end - start >= INT32_MAX / 8)
        return LAST_FRAME;
    /* A function that realigns its stack keeps a copy of its return address, at varying depth. */
    if (pointer >= start && pointer < frame_pointer_of(end) &&
        pointer[1] == frame_return_address(end))
        return LAST_FRAME;
    return (end - start) * sizeof *start |
           (pointer == frame_pointer_of(end) ? KEEPS_FRAME_POINTER : 0);
}

static uint32_t remember_frame(HeapSite *site, uint32_t shape) {
    if (unloading <= 0 && site->frame != shape)
        site->frame = shape;
    return shape;
}

static uint32_t learn_frame(HeapSite *call, const uint64_t *frame) {
    uint32_t shape = call->frame;
    return shape == UNKNOWN_FRAME ? remember_frame(call, measure_frame(frame)) : shape;
}

/* The Site of the one call that `frame` returns to, with its owner if that has been told. */
static HeapSite *study_call(const uint64_t *frame) {
    uint64_t address = frame_return_address(frame);
    uint32_t number = find_site(0, address);
    if (!number)
        return nullptr;
    HeapSite *call = &heap_sites[number];
    if (call->owner == OWNER_UNKNOWN) {
        uint64_t answer = area->answers[answer_place(address)];
        if (answer >> OWNER_BITS == address)
            call->owner = answer % (1 << OWNER_BITS);
        else
            ask_about(call, address);
    }
    return call;
}

/* A chain keeps a copy of what is known of its outermost call, so that a step is one lookup. Gives
 * the frame's shape, or LAST_FRAME if the walk ends here. */
static uint32_t study_chain(HeapSite *chain, const uint64_t *frame) {
    HeapSite *call = study_call(frame);
    if (!call)
        return LAST_FRAME;
    if (call->owner != OWNER_UNKNOWN)
        chain->owner = call->owner;
    return chain->owner == OWNER_PROGRAM ? LAST_FRAME
                                         : remember_frame(chain, learn_frame(call, frame));
}

uint32_t heap_sites_walk(const uint64_t *frame) {
    const uint64_t *innermost = __builtin_frame_address(0);
    uint32_t chain = 0;
    for (int depth = 0; frame && depth < HEAP_MOST_FRAMES; depth++) {
        uint32_t longer = find_site(chain, frame_return_address(frame));
        if (!longer)
            break;
        HeapSite *site = &heap_sites[chain = longer];
        if (site->owner == OWNER_PROGRAM)
            break;
        uint32_t shape = site->frame;
        if (site->owner == OWNER_UNKNOWN || shape == UNKNOWN_FRAME)
            shape = study_chain(site, frame);
        frame = outer_frame(shape, frame, innermost);
    }
    return chain;
}

size_t heap_sites_trace(const uint64_t *frame, uint64_t addresses[HEAP_MOST_FRAMES]) {
    const uint64_t *innermost = __builtin_frame_address(0);
    size_t count = 0, limit = HEAP_MOST_FRAMES;
    while (frame) {
        addresses[count++] = frame_return_address(frame);
        HeapSite *call = count < limit ? study_call(frame) : nullptr;
        if (!call)
            break;
        if (call->owner == OWNER_PROGRAM && count + FRAMES_BEYOND_OWN < limit)
            limit = count + FRAMES_BEYOND_OWN;
        frame = outer_frame(learn_frame(call, frame), frame, innermost);
    }
    return count;
}
