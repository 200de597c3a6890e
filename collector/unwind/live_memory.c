#include "collector/unwind/live_memory.h"

/* A frame's return address is read first, and its saved registers lie just below. */
enum { SAVED_REGISTER_BYTES = 256 };

static void move_window(Memory *memory, uint64_t address) {
    LiveMemory *live = (LiveMemory *)memory;
    memory->bytes = live->block;
    memory->start = address - MIN(address % PAGE_BYTES, SAVED_REGISTER_BYTES);
    memory->size = live_thread_read(live->thread, memory->start, live->block, sizeof live->block);
}

Memory *live_memory_open(LiveMemory *live, const LiveThread *thread, const Snapshot *snapshot) {
    live->thread = thread;
    live->memory = snapshot_memory(snapshot);
    live->memory.move = move_window;
    return &live->memory;
}
