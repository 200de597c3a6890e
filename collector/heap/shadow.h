/* Reads the agent's description of small blocks from a running process. */
#pragma once

#include "collector/heap/blocks.h"

/* The address, size and entry of the small block that holds `address` now, if there is one. */
bool shadow_find(const HeapTables *tables, const LiveThread *thread, uint64_t address,
                 HeapBlock *block);
/* False once the process has ended. */
bool shadow_is_readable(const HeapTables *tables, const LiveThread *thread);
/* The return addresses that a Site stands for, innermost first. Gives their number. */
uint32_t shadow_frames(const HeapTables *tables, const LiveThread *thread, uint32_t site,
                       uint64_t frames[HEAP_MOST_FRAMES]);
