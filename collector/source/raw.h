/* The raw records that every source yields, in order of time. What they point to is valid only
 * during the call that hands them over. */
#pragma once

#include <string.h>
#include <sys/types.h>

#include "common/experiment/schema.h"
#include "common/isa/registers.h"

typedef enum {
    RAW_SAMPLE,
    RAW_MAP,
    RAW_NAME, /* a thread was renamed, perhaps by exec */
    RAW_FORK, /* a thread began, in a new process if its pid is not its parent's */
    RAW_EXIT,
    RAW_SWITCH,
    RAW_LOST,
    RAW_THROTTLE,
} RawKind;

/* A thread's user state at one instant. */
typedef struct {
    Registers registers;  /* none are known if the source has none */
    const uint8_t *stack; /* a copy of memory from the stack pointer upwards */
    size_t stack_size;
} Snapshot;

/* False unless the copy holds all `size` bytes at `address`. */
static inline bool snapshot_read(const Snapshot *snapshot, uint64_t address, void *value,
                                 size_t size) {
    uint64_t offset = address - snapshot->registers.value[REGISTER_SP];
    if (offset >= snapshot->stack_size || size > snapshot->stack_size - offset)
        return false;
    memcpy(value, snapshot->stack + offset, size);
    return true;
}

typedef struct {
    Id event;
    uint64_t weight;
    uint64_t ip;
    bool in_kernel;
    bool exact_ip; /* `ip` caused the event, rather than being the next instruction to run */
    Snapshot user;
    const uint64_t *chain; /* the kernel's own walk, innermost first, with PERF_CONTEXT_* marks */
    size_t chain_length;
    /* Of precise memory events, page faults and watchpoints; else 0. */
    uint64_t data_address;
    uint64_t data_source; /* a perf_mem_data_src */
    uint64_t latency;
} RawSample;

#define KERNEL_PATH "[kernel.kallsyms]"

typedef struct {
    uint64_t start, size, offset;
    const char *path; /* or the kernel's name for it: "//anon", "[heap]", "[stack]", "[vdso]" */
    bool executable, shared, in_kernel;
    uint64_t device, inode; /* 0 if unknown */
    const uint8_t *build_id;
    size_t build_id_size;
} RawMap;

typedef struct {
    RawKind kind;
    uint64_t time_ns; /* by clock_now_ns(), or an imported file's clock */
    pid_t pid, tid;
    uint32_t cpu;
    union {
        RawSample sample;
        RawMap map;
        struct {
            const char *text;
            bool exec;
        } name;
        struct {
            pid_t pid, tid;
        } parent;
        struct {
            bool out, preempted;
        } context_switch;
        struct {
            uint64_t count;
            bool recounted; /* by the event, which may repeat what its ring has told */
        } lost;
        bool throttled; /* false when throttling ends */
    };
} RawRecord;

static inline bool raw_is_exec(const RawRecord *record) {
    return record->kind == RAW_NAME && record->name.exec;
}

typedef void RawHandler(void *context, const RawRecord *record);
