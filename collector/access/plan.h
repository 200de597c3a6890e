/* Which instruction a thread had just run when it stopped at an address, and how to find the memory
 * that this touched. A plan depends on the code alone, so one serves every sample at its address.
 */
#pragma once

#include "collector/access/rewind.h"
#include "common/flow/graph.h"

typedef enum {
    STOP_INTERRUPT, /* by a timer, once the instruction that held it up was done */
    STOP_TRAP,      /* by a watchpoint, after an instruction that touched memory */
    STOP_KERNEL,    /* in the kernel, for a system call or a fault */
    STOP_EXACT,     /* at the instruction itself, with registers from some later moment */
} Stop;

typedef struct Plan Plan;

typedef struct {
    uint64_t instruction; /* to be charged; the stop's own address if no other is certain */
    uint64_t address;
    uint8_t size;  /* 0 if unknown */
    uint8_t flags; /* SampleFlags; 0 if the instruction touches no memory, or is not known */
    bool located;  /* `address` is certain */
} FoundAccess;

/* `address` is in the graph's terms; `graph` may be null. Free it with g_free(). */
Plan *plan_new(const FlowGraph *graph, uint64_t address, Stop stop);
/* Gives addresses in the process, whose code lies `bias` above the graph's. */
FoundAccess plan_follow(const Plan *plan, const Snapshot *snapshot, uint64_t bias);
