/* Puts the records of a perf.data file in order of time. perf empties each CPU's ring in turn and
 * marks the end of every such round; once a round has ended, nothing can follow that is older than
 * the newest record of the round before. */
#pragma once

#include "collector/import/perf_file.h"

typedef struct {
    uint64_t time_ns;
    const PerfEvent *event;
    const uint8_t *bytes; /* 8-byte aligned */
    uint16_t size;
    bool copied;
} TimedRecord;

typedef void TimedHandler(void *context, const TimedRecord *record);

typedef struct Rounds Rounds;

Rounds *rounds_new(TimedHandler *handle, void *context);
void rounds_free(Rounds *rounds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rounds, rounds_free)

void rounds_add(Rounds *rounds, const FileRecord *record, const PerfEvent *event, uint64_t time_ns);
/* Hands over what is certain to be in order; after the `last` round, that is everything. */
void rounds_end(Rounds *rounds, bool last);
