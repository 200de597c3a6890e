/* A thread's memory as it is now, read a block at a time. */
#pragma once

#include "collector/tasks.h"
#include "collector/unwind/memory.h"

typedef struct {
    Memory memory;
    const LiveThread *thread;
    uint8_t block[4 * PAGE_BYTES];
} LiveMemory;

/* The window starts on `snapshot`'s copy, which may be empty. */
Memory *live_memory_open(LiveMemory *live, const LiveThread *thread, const Snapshot *snapshot);

/* The copy alone. */
static inline Memory snapshot_memory(const Snapshot *snapshot) {
    return (Memory){.bytes = snapshot->stack,
                    .start = snapshot->registers.value[REGISTER_SP],
                    .size = snapshot->stack_size};
}
