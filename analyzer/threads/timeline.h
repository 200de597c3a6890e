/* What each thread mostly did in each of a row of equal steps of time. */
#pragma once

#include "analyzer/threads/thread_time.h"

/* Neighbouring steps that agree in state, reason, CPU and function are one span. */
typedef struct {
    uint64_t from_ns, to_ns;
    Id thread;
    Id site; /* an own_code_site(); 0 if unknown */
    uint16_t cpu;
    uint8_t state, reason;
} Span;

/* Spans by thread and then by time, on `steps` steps of the selection's times. With 0 the steps
 * are as fine as the samples allow while the result stays small. The caller frees the array. */
GArray *timeline_spans(const Selection *selection, unsigned steps);
