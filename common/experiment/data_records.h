/* Records of the memory that samples touched. Addresses here are a process's own. */
#pragma once

#include "common/experiment/schema.h"

typedef enum {
    OBJECT_GLOBAL,  /* a variable of a module, or without `variable` the rest of its image */
    OBJECT_HEAP,    /* a block from an allocator or from mmap, as the agent saw it */
    OBJECT_STACK,   /* a thread's */
    OBJECT_MAPPING, /* any other memory, the heap included when there is no agent */
    OBJECT_TYPE_COUNT,
} ObjectType;

/* A range of a process's memory with one purpose. Only what was touched is recorded. Heap blocks
 * that agree in place, size and allocating stack are one Object with several Lifetimes, so a steady
 * run stops adding Objects. */
typedef struct {
    Id process;
    uint8_t type;
    uint64_t address, size;
    Id variable; /* of a global */
    Id stack;    /* of a heap block: where it was allocated; its Locations may have Pointees */
    Id thread;   /* of a stack: its owner */
    Id path;     /* of a mapping or an image: the file, or the kernel's name such as "[heap]" */
    /* Memory that processes share has an inode. With the host, these say which bytes it is. */
    uint64_t device, inode, offset;
} Object;

/* One allocation of a heap Object. It is added once the block is freed or the run ends. */
typedef struct {
    Id object;
    Id thread; /* that allocated it */
    uint64_t start_ns;
    uint64_t end_ns; /* means nothing unless `freed` */
    bool freed;
} Lifetime;

/* The page fault that first touched a page, which decides on which NUMA node it lies. */
typedef struct {
    uint64_t time_ns;
    uint64_t address;
    uint32_t pages; /* that it stands for, if faults were sampled; else 1 */
    Id thread, stack, object;
    uint16_t cpu;
} FirstTouch;

/* An access that a watchpoint caught. In a window a few threads are watched on parts of one
 * cacheline, and only the first few accesses to each part are taken. */
typedef struct {
    uint64_t time_ns;
    uint64_t window_ns; /* the start of its window */
    uint64_t address;
    Id thread, object;
    Id location; /* of the instruction */
    uint16_t cpu;
    uint8_t size;
    uint8_t flags; /* SampleFlags; with neither read nor write, the direction is not known */
    bool exact;    /* else the access lies somewhere within `address` and `size` */
} WatchHit;

/* A store with a fixed address on a line that threads share, which watchpoints saw a loop make all
 * the time. The samples of that loop link to it. */
typedef struct {
    uint64_t address;
    Id thread, object;
    uint8_t size;
} LoopStore;

#define DATA_RECORDS(X)                       \
    X(Object, object, objects)                \
    X(Lifetime, lifetime, lifetimes)          \
    X(FirstTouch, first_touch, first_touches) \
    X(WatchHit, watch_hit, watch_hits)        \
    X(LoopStore, loop_store, loop_stores)
