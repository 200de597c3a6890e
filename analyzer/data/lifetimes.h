/* When heap blocks lived, which also tells one allocation from the next at the same address. */
#pragma once

#include "analyzer/data/touches.h"

typedef struct {
    bool known;        /* some block has a Lifetime */
    bool freed;        /* all were seen to be freed */
    uint64_t start_ns; /* the earliest */
    uint64_t end_ns;   /* the latest, if `freed` */
} LifeSpan;

/* For each variable of data_names_of(), over its blocks. Free it. */
LifeSpan *variable_life_spans(const Profile *profile);

/* Whether the memory was freed and allocated again between two touches. Without the agent it never
 * seems so. */
bool memory_was_reused(const Profile *profile, const Touch *a, const Touch *b);
