/* A cacheline's touches, summed by offset, thread and source line, and the names of what they
 * touched. */
#pragma once

#include "analyzer/data/verdict.h"

typedef struct {
    uint64_t samples, weight;
    uint64_t reads, writes; /* hits included */
    uint64_t bytes, written_bytes;
    bool in_lock; /* by a function that takes a lock */
} UseCounts;

typedef struct {
    uint32_t offset;
    Id variable, thread, site;
    Touch example;
    UseCounts counts;
} Use;

/* An array of Use in the order of their first members. With a judgement, only of its contenders'
 * usual touches. */
GArray *line_uses_new(const Profile *profile, const TouchedLine *line, const Judgement *judgement);

#define FOR_EACH_USE(use, uses)                      \
    for (const Use *use = (const Use *)(uses)->data; \
         use < (const Use *)(uses)->data + (uses)->len; use++)

void use_counts_add(UseCounts *sum, const UseCounts *more);
/* The one with the most samples. There must be a use. */
const Use *busiest_use(const GArray *uses);
/* One of memory with no name, if the label mentions any. */
const Use *unnamed_use(const Profile *profile, const GArray *uses);

/* Every variable in play: `tally.hits, tally.misses`, `make (a.c:9): jobs[0].sum, jobs[1].id`. Free
 * it. */
char *uses_label(const Profile *profile, const GArray *uses);
