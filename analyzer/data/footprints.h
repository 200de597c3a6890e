/* Sums the kept samples that have a data address, by any key or by where they lie. */
#pragma once

#include "analyzer/data/touches.h"

typedef struct {
    const Sample *sample; /* its first */
    uint64_t weight;      /* in the ranking event */
    uint64_t latency;     /* the sum over `timed_samples` */
    uint32_t key;
    uint32_t samples, reads, writes, threads, cachelines, pages;
    uint32_t timed_samples, llc_misses;
    bool precise; /* it has samples of a precise event */
    bool mixed;   /* its samples touched more than one variable */
} Footprint;

typedef enum { GROUP_BY_KEY, GROUP_BY_CACHELINE, GROUP_BY_PAGE } Grouping;
typedef uint32_t SampleKey(void *context, const Sample *sample);

/* An array of Footprint. `key_of` is only for GROUP_BY_KEY. */
GArray *footprints_new(const Selection *selection, Grouping grouping, SampleKey *key_of,
                       void *context);
/* A new array of the `top` (at least 1) hottest that so many threads touched, in order. */
GArray *footprints_hottest(const GArray *all, unsigned least_threads, unsigned top,
                           size_t *omitted);
