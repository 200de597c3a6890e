#include "collector/heap/shadow.h"

/* A process shows its memory through any thread that has not ended. */
static bool read_bytes(const LiveThread *thread, uint64_t address, void *bytes, size_t size) {
    LiveThread first = {.tid = thread->process->pid, .process = thread->process};
    return live_thread_read(thread, address, bytes, size) == size ||
           live_thread_read(&first, address, bytes, size) == size;
}

static bool read_word(const LiveThread *thread, uint64_t address, uint64_t *word) {
    return read_bytes(thread, address, word, sizeof *word);
}

bool shadow_is_readable(const HeapTables *tables, const LiveThread *thread) {
    uint64_t region;
    return read_word(thread, (uintptr_t)tables->regions, &region);
}

/* 0 if the block is large, or if it was replaced between the reading of its two entries. */
static uint64_t block_size(const ShadowEntry entries[2]) {
    if (entries[0].size != SIZE_FOLLOWS)
        return entries[0].size;
    bool matches = entries[1].size == SIZE_OF_PREVIOUS && entries[1].turn == entries[0].turn;
    return matches ? entries[1].site : 0;
}

bool shadow_find(const HeapTables *tables, const LiveThread *thread, uint64_t address,
                 HeapBlock *block) {
    enum { BATCH = 512, REGION_BYTES = 1 << SHADOW_REGION_BITS };
    uint64_t region, bits = CLAMP(tables->granule_bits, 3, 5);
    if (address >> ADDRESS_BITS ||
        !read_word(thread, (uintptr_t)tables->regions + (address / REGION_BYTES) * sizeof region,
                   &region) ||
        !region)
        return false;
    /* Only the nearest block that begins at or before the address can hold it. */
    uint64_t end = (address % REGION_BYTES >> bits) + 1;
    uint64_t first = end - MIN(end, (SMALL_BYTES >> bits) + 1);
    while (end > first) {
        ShadowEntry entries[BATCH + 1];
        size_t count = MIN(end - first, BATCH), size = (count + 1) * sizeof *entries;
        end -= count;
        if (!read_bytes(thread, region + end * sizeof *entries, entries, size))
            return false;
        while (count--) {
            ShadowEntry entry = entries[count];
            uint64_t start = (address - address % REGION_BYTES + ((end + count) << bits)) |
                             (uint64_t)entry.half << 4;
            if (!entry.bits || entry.size == SIZE_OF_PREVIOUS || start > address)
                continue;
            *block =
                (HeapBlock){.address = start, .size = block_size(&entries[count]), .entry = entry};
            return address - start < block->size;
        }
    }
    return false;
}

uint32_t shadow_frames(const HeapTables *tables, const LiveThread *thread, uint32_t site,
                       uint64_t frames[HEAP_MOST_FRAMES]) {
    uint64_t keys[HEAP_MOST_FRAMES];
    uint32_t depth = 0;
    for (; site; site = keys[depth++] >> ADDRESS_BITS)
        if (depth == HEAP_MOST_FRAMES ||
            !read_word(thread, (uintptr_t)tables->sites + site * sizeof(HeapSite), &keys[depth]))
            return 0;
    for (uint32_t i = 0; i < depth; i++)
        frames[i] = keys[depth - 1 - i] % (UINT64_C(1) << ADDRESS_BITS);
    return depth;
}
