#include "collector/access/data_source.h"

#include <linux/perf_event.h>

/* Numbers of the kernel's interface that older headers lack. */
enum { SNOOPX_PEER = 0x02 };
enum { LEVEL_NUMBER_L2_BUFFER = 0x05, LEVEL_NUMBER_MEMORY_CACHE = 0x06, LEVEL_NUMBER_CXL = 0x09 };

static MemoryLevel numbered_level(union perf_mem_data_src source) {
    switch (source.mem_lvl_num) {
    case PERF_MEM_LVLNUM_L1:
        return LEVEL_L1;
    case PERF_MEM_LVLNUM_LFB:
    case LEVEL_NUMBER_L2_BUFFER:
        return LEVEL_FILL_BUFFER;
    case PERF_MEM_LVLNUM_L2:
        return source.mem_remote ? LEVEL_REMOTE_CACHE : LEVEL_L2;
    case PERF_MEM_LVLNUM_L3:
    case PERF_MEM_LVLNUM_L4:
    case PERF_MEM_LVLNUM_ANY_CACHE:
        return source.mem_remote ? LEVEL_REMOTE_CACHE : LEVEL_L3;
    case PERF_MEM_LVLNUM_RAM:
    case PERF_MEM_LVLNUM_PMEM:
    case LEVEL_NUMBER_MEMORY_CACHE:
    case LEVEL_NUMBER_CXL:
        return LEVEL_MEMORY;
    default:
        return LEVEL_UNKNOWN;
    }
}

static MemoryLevel flagged_level(unsigned bits) {
    if (bits & (PERF_MEM_LVL_LOC_RAM | PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2))
        return LEVEL_MEMORY;
    if (bits & (PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2))
        return LEVEL_REMOTE_CACHE;
    return bits & PERF_MEM_LVL_L3    ? LEVEL_L3
           : bits & PERF_MEM_LVL_L2  ? LEVEL_L2
           : bits & PERF_MEM_LVL_LFB ? LEVEL_FILL_BUFFER
           : bits & PERF_MEM_LVL_L1  ? LEVEL_L1
                                     : LEVEL_UNKNOWN;
}

/* A miss names the level that did not have the line, which tells where it was only for the last. */
static MemoryLevel level_of(union perf_mem_data_src source) {
    MemoryLevel level = numbered_level(source);
    if (level == LEVEL_UNKNOWN)
        level = flagged_level(source.mem_lvl);
    if ((source.mem_lvl & (PERF_MEM_LVL_MISS | PERF_MEM_LVL_HIT)) != PERF_MEM_LVL_MISS)
        return level;
    return level >= LEVEL_L3 ? LEVEL_MEMORY : LEVEL_UNKNOWN;
}

DataSource data_source_decode(uint64_t bits) {
    union perf_mem_data_src source = {.val = bits};
    DataSource decoded = {.names_operation = source.mem_op != 0};
    if (!(source.mem_op & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE)))
        return decoded;
    bool from_core = source.mem_snoop & PERF_MEM_SNOOP_HITM || source.mem_snoopx & SNOOPX_PEER;
    decoded.flags = (source.mem_op & PERF_MEM_OP_LOAD ? SAMPLE_READ : 0) |
                    (source.mem_op & PERF_MEM_OP_STORE ? SAMPLE_WRITE : 0) |
                    (source.mem_lock & PERF_MEM_LOCK_LOCKED ? SAMPLE_LOCKED : 0) |
                    (from_core ? SAMPLE_HITM : 0);
    decoded.level = level_of(source);
    return decoded;
}
