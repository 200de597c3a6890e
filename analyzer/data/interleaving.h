/* Whether threads touched a cacheline at the same time, rather than in turns. */
#pragma once

#include "analyzer/data/touches.h"

typedef enum { EVIDENCE_NONE, EVIDENCE_SAMPLED, EVIDENCE_WATCHED, EVIDENCE_HITM } Evidence;

typedef struct {
    Evidence evidence;
    /* If watchpoints found that only one thread is on the line all the time: how often the next
     * busiest comes by. Else 0. */
    uint64_t visit_gap_ns;
} Interleaving;

/* Sets `contends` for each of the line's touches that took part. */
Interleaving find_interleaving(const Profile *profile, const TouchedLine *line, bool *contends);
