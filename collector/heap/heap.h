/* Names heap blocks by the calls that allocated them, for `-a memory`. */
#pragma once

#include "collector/tasks.h"

typedef struct Heap Heap;

/* The Object of the block that held `address` at `raw_ns`, a time near that of the record in hand.
 * Added if new; 0 if there was none, or if that is not certain. */
Id heap_find_block(Heap *heap, const LiveThread *thread, uint64_t address, uint64_t raw_ns);
