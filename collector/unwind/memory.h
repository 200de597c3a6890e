/* The stack memory that a walk reads: a window of bytes, which a callback may move. */
#pragma once

#include <stdint.h>
#include <string.h>

typedef struct Memory Memory;
struct Memory {
    const uint8_t *bytes;
    uint64_t start, size;
    /* Moves the window onto the word at `address`, if it can. null if there is nothing more. */
    void (*move)(Memory *memory, uint64_t address);
};

static inline bool memory_holds(const Memory *memory, uint64_t address) {
    uint64_t offset = address - memory->start;
    return offset < memory->size && memory->size - offset >= sizeof(uint64_t);
}

static inline bool memory_read(Memory *memory, uint64_t address, uint64_t *word) {
    if (__builtin_expect(!memory_holds(memory, address), false)) {
        if (memory->move)
            memory->move(memory, address);
        if (!memory_holds(memory, address))
            return false;
    }
    memcpy(word, memory->bytes + (address - memory->start), sizeof *word);
    return true;
}
