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

/* The times that `scope` has of the run. */
void timeline_bounds(const ThreadTime *time, const Scope *scope, uint64_t *from_ns,
                     uint64_t *to_ns);

/* Spans by thread and then by time, on `steps` steps between timeline_bounds(). With 0 the steps
 * are as fine as the samples allow while the result stays small. The caller frees the array. */
GArray *timeline_spans(const ThreadTime *time, const Scope *scope, unsigned steps);
