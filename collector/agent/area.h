/* The shared memory through which the collector and the agent talk: an area for each of the agent's
 * jobs. Every process of the program maps the same areas, each at an address of its own.
 *
 * An area is a System V segment that is marked for removal at once. It needs no descriptor and no
 * room in /dev/shm, and it goes with its last user, however that one ends. */
#pragma once

#include <stdint.h>

typedef enum { AREA_TIMER, AREA_HEAP, AREA_CALLS, AREA_COUNT } AreaKind;

/* The variable AREA_VARIABLE followed by the kind's digit holds "SEGMENT:TOKEN", in decimal. */
#define AREA_VARIABLE "PTU_AGENT_"

/* Stands before the bytes that the two sides see, which begin on a page. */
typedef struct {
    alignas(4096) uint64_t token; /* random, since segment numbers are used again */
    uint64_t size;                /* with this header */
} AreaHeader;
