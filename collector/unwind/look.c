#include "collector/unwind/look.h"

#include "collector/unwind/live_memory.h"

void marks_take(Marks *marks, Walk walk, Memory *copy) {
    const Frame *last = walk.frames + walk.count - 1;
    for (const Frame *frame = last - 1; frame >= last - OVERLAP_FRAMES; frame--) {
        const Rule *rule = frame->rule;
        if (rule->kind != RULE_SIMPLE || rule->cfa.load)
            continue;
        for (unsigned i = 0; i < rule->saved_count && marks->count < MARK_LIMIT; i++) {
            uint64_t address = frame->place + rule->saved[i].offset;
            if (rule->saved[i].base != BASE_CFA || !rule->saved[i].load ||
                !memory_read(copy, address, &marks->words[marks->count]))
                continue;
            marks->return_addresses |= (uint64_t)!i << marks->count;
            marks->addresses[marks->count++] = address;
        }
    }
}

bool marks_equal(const Marks *first, const Marks *second) {
    size_t size = first->count * sizeof(uint64_t);
    return first->count == second->count && !memcmp(first->addresses, second->addresses, size) &&
           !memcmp(first->words, second->words, size);
}

/* Upwards, so that one read of memory serves many. */
static LookResult compare_marks(const Marks *marks, Memory *memory) {
    LookResult result = marks->count ? LOOK_SAME_CALLS : LOOK_SAME_SHAPE;
    for (unsigned i = marks->count; i--;) {
        uint64_t word;
        if (memory_read(memory, marks->addresses[i], &word) && word == marks->words[i])
            continue;
        if (marks->return_addresses >> i & 1)
            return LOOK_FAILED;
        result = LOOK_SAME_SHAPE;
    }
    return result;
}

LookResult look_above(Walker *walker, CallSites *sites, const LiveThread *thread,
                      const Frame *frame, Position position, const Marks *marks, Walk *walk) {
    LiveMemory live;
    Memory *memory = live_memory_open(&live, thread, &(Snapshot){});
    LookResult result = compare_marks(marks, memory);
    if (result == LOOK_FAILED)
        return result;
    *walk = walker_walk(walker, thread->process->space, memory, &position);
    /* A stack that ends in code without unwind information is a true one too. */
    bool possible =
        walk->count > 1 && frames_coincide(walk->frames, frame) &&
        (walk->end == WALK_WHOLE || walk->frames[walk->count - 1].rule->kind == RULE_NONE) &&
        call_sites_allow(sites, *walk);
    return possible ? result : LOOK_FAILED;
}
