/* The sample: one look at one thread. */
#pragma once

#include "common/experiment/schema.h"

typedef enum {
    SAMPLE_READ = 1 << 0, /* with either of these two, `address` is valid */
    SAMPLE_WRITE = 1 << 1,
    SAMPLE_LOCKED = 1 << 2,    /* an atomic read-modify-write */
    SAMPLE_HITM = 1 << 3,      /* served from a line that another core had modified */
    SAMPLE_KERNEL = 1 << 4,    /* taken in the kernel */
    SAMPLE_COMPLETED = 1 << 5, /* its outer frames lay beyond the kernel's copy of the stack */
    SAMPLE_UPDATED = 1 << 6,   /* a load whose basic block goes on to store to the same bytes */
    SAMPLE_QUEUED = 1 << 7, /* a store that may have waited behind `loop_store`, whose line another
                               thread kept taking */
} SampleFlag;

enum { SAMPLE_MODIFIES = SAMPLE_WRITE | SAMPLE_UPDATED };

typedef enum : uint8_t {
    LEVEL_UNKNOWN,
    LEVEL_L1,
    LEVEL_FILL_BUFFER,
    LEVEL_L2,
    LEVEL_L3,
    LEVEL_REMOTE_CACHE,
    LEVEL_MEMORY,
    LEVEL_COUNT,
} MemoryLevel;

/* Samples are stored roughly, not strictly, in order of time. */
typedef struct {
    uint64_t time_ns;
    uint64_t weight;  /* in the event's unit */
    uint64_t address; /* of the data that the leaf instruction touched */
    Id thread, stack, event;
    Id object; /* that holds `address` */
    uint16_t cpu;
    uint16_t latency; /* in cycles, from a precise event; else 0 */
    uint8_t size;     /* of the access in bytes; 0 if unknown */
    uint8_t flags;
    MemoryLevel level;
    Id loop_store; /* that the loop of this sample makes, to another line than `address` */
} Sample;

#define SAMPLE_RECORDS(X) X(Sample, sample, samples)
