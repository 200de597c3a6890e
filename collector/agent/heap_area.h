/* What the agent and the collector share in order to name heap blocks.
 *
 * A program may allocate tens of millions of blocks a second, of which samples hit a thousand. So
 * the agent describes each small block with one store to a shadow of the heap, in the program's own
 * memory, which the collector reads only when a sample needs it. Large blocks, and as many small
 * ones as a budget allows, are also logged: their births and deaths are sent with exact times. */
#pragma once

#include "collector/agent/mailbox.h"
#include "common/arithmetic.h"

enum {
    HEAP_MOST_FRAMES = 16,
    SITE_BITS = 16,
    SITE_COUNT = 1 << SITE_BITS,
    ANSWER_COUNT = 1 << 16,
    OWNER_BITS = 2,
    ADDRESS_BITS = 47,
    SHADOW_REGION_BITS = 28, /* each such region of addresses has its own array of entries */
    SMALL_BYTES = 16 << 10,
    SIZE_BITS = 7,
    /* The last two values of an entry's `size`. A block too long for the others has a second entry,
     * within its own bytes, whose `site` is the size. free() does not clear that one. */
    SIZE_FOLLOWS = (1 << SIZE_BITS) - 2,
    SIZE_OF_PREVIOUS,
    /* A stamp is a time in nanoseconds, but for its last bits, which count the stamps in turn. */
    STAMP_PERIOD_NS = 20 * 1000 * 1000,
    TURN_BITS = 7,
    TURN_COUNT = 1 << TURN_BITS,
};

typedef struct {
    alignas(64) _Atomic uint64_t stamp; /* from the collector's latest look */
    /* The latest stamp that any entry got, by its `logged` and `turn`: no such block is younger. */
    alignas(64) _Atomic uint64_t last_used[2][TURN_COUNT];
    alignas(64) _Atomic uint64_t lost_ns; /* when a death could last not be sent */
    atomic_bool lost_birth;               /* of a block that nothing else names */
    /* To HEAP_ASK: a return address, with its Owner beneath it. */
    _Atomic uint64_t answers[ANSWER_COUNT];
    Mailbox mailbox;
} HeapArea;

static inline uint32_t answer_place(uint64_t address) {
    return hash_number(address) % ANSWER_COUNT;
}

/* Whose code a return address is in. */
typedef enum : uint8_t { OWNER_UNKNOWN, OWNER_PROGRAM, OWNER_RUNTIME } Owner;

/* A call that led to an allocator, in a table that only grows. Its key is a return address, and
 * above that the number of the Site that was called; 0 for the allocator itself. */
typedef struct {
    _Atomic uint64_t key;
    _Atomic uint32_t frame; /* of the function that makes the call */
    Owner owner;
    uint8_t asked;           /* 1 more than the turn in which the collector last was */
    _Atomic uint16_t logged; /* small blocks from here that are alive and logged */
} HeapSite;

/* The live block that begins in one granule of the heap; all zeros if there is none. It is tight
 * because the shadow's cache misses are the largest cost of naming blocks. */
typedef union {
    struct {
        uint32_t turn : TURN_BITS; /* of the area's stamp, just after the allocator returned */
        uint32_t logged : 1;
        uint32_t site : SITE_BITS;
        uint32_t size : SIZE_BITS; /* 0 if it is large */
        uint32_t half : 1;         /* bit 4 of its address */
    };
    uint32_t bits;
} ShadowEntry;

/* Where a process keeps its tables. */
typedef struct {
    ShadowEntry **regions; /* null if the program bypasses the agent's malloc */
    HeapSite *sites;
    uint64_t granule_bits;
    uint64_t allocator; /* the address of the real malloc */
} HeapTables;

typedef enum {
    HEAP_START,  /* StartMessage, after an exec or a fork */
    HEAP_BIRTH,  /* BlockMessage */
    HEAP_DEATH,  /* BlockMessage: the address only */
    HEAP_MAP,    /* BlockMessage */
    HEAP_UNMAP,  /* BlockMessage: no frames */
    HEAP_LEAVE,  /* as HEAP_UNMAP, before mremap */
    HEAP_REMAP,  /* as HEAP_MAP, after it; of no account if the thread left no block */
    HEAP_ASK,    /* BlockMessage: whose code is this return address in? */
    HEAP_UNLOAD, /* after dlclose */
} HeapMessageKind;

typedef struct {
    Message header;
    HeapTables tables;
    int32_t parent_pid; /* 0 after an exec */
} StartMessage;

/* A birth is sent before the program has the block, and a death before the allocator has it back.
 */
typedef struct {
    Message header;
    uint64_t address, size;
    uint64_t frames[]; /* return addresses, innermost first */
} BlockMessage;
