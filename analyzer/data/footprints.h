/* Sums the kept samples that have a data address, by any key or by where they lie. */
#pragma once

#include "analyzer/data/touches.h"

typedef struct {
    uint32_t key;
    LinePlace place;      /* its lowest */
    const Sample *sample; /* one at that place */
    uint64_t weight;      /* in the ranking event */
    uint32_t samples, reads, writes, threads, cachelines, pages;
    uint32_t precise_samples, timed_samples, llc_misses;
    uint64_t latency;
    bool mixed; /* its samples touched more than one variable */
} Footprint;

typedef enum { GROUP_BY_KEY, GROUP_BY_CACHELINE, GROUP_BY_PAGE } Grouping;
typedef uint32_t SampleKey(void *context, const Sample *sample);

/* An array of Footprint, hottest first. `key_of` is only for GROUP_BY_KEY. */
GArray *footprints_new(const Selection *selection, Grouping grouping, SampleKey *key_of,
                       void *context);
