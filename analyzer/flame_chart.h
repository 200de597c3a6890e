/* A thread's samples laid out in time as nested calls. */
#pragma once

#include "analyzer/selection.h"

/* A stretch of time in which every sample had this function at this depth, under the same callers.
 */
typedef struct {
    uint64_t start_ns, length_ns;
    Id function;
} Call;

typedef struct FlameChart FlameChart;

/* Borrows the selection. */
FlameChart *flame_chart_new(const Selection *selection);
void flame_chart_free(FlameChart *chart);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FlameChart, flame_chart_free)

/* The thread's calls in order of time, a caller before its callees; valid until the next use. A
 * sample lasts as long as it weighs, so that lengths add up to the times of the other views. */
const GArray *flame_chart_of_thread(FlameChart *chart, Id thread);
