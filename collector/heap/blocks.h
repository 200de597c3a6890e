/* Sets of heap blocks that do not overlap, and the records that they become once they are hit. */
#pragma once

#include "collector/agent/heap_area.h"
#include "collector/recorder.h"

/* Times are on the clock of raw records. */
typedef struct {
    uint64_t address, size;
    uint64_t start_ns;
    Id thread;
    Id object;         /* 0 until it is hit */
    ShadowEntry entry; /* of a block that was found in the shadow */
    uint64_t seen_ns;  /* when that was last known to be alive */
    uint32_t depth;
    uint64_t frames[]; /* return addresses, innermost first */
} HeapBlock;

typedef struct {
    Recorder *recorder;
    GTree *tree; /* HeapBlock, by address */
} BlockSet;

HeapBlock *block_new(const HeapBlock *fields, const uint64_t *frames);
/* Adds its Object if it has none. Code that was mapped after the block's birth is left out if a
 * library was unloaded since, at `unloaded_ns`. */
Id block_object(HeapBlock *block, Recorder *recorder, const LiveProcess *process,
                uint64_t unloaded_ns);

BlockSet block_set_new(Recorder *recorder);
/* The blocks that are left were never seen to be freed. */
void block_set_free(BlockSet *set);

/* A block that overlaps the range, or null. */
HeapBlock *block_set_find(const BlockSet *set, uint64_t address, uint64_t size);
/* Takes `block`, and ends whatever it overlaps. */
void block_set_add(BlockSet *set, HeapBlock *block);
void block_set_end(BlockSet *set, HeapBlock *block, uint64_t raw_ns);
/* Ends the blocks that overlap the range; their parts outside it live on. */
void block_set_cut(BlockSet *set, uint64_t address, uint64_t size, uint64_t raw_ns);
/* Adds the blocks of `parent` that have at least `least_bytes` and were born by `raw_ns`. */
void block_set_inherit(BlockSet *set, const BlockSet *parent, uint64_t least_bytes,
                       uint64_t raw_ns);
