/* The views of thread time, and its part of the summary. */
#pragma once

#include "analyzer/view.h"

extern const View threads_view, waits_view, regions_view, timeline_view;

/* Adds the totals of each state and the concurrency histogram. */
void threads_summarize(const Selection *selection, Table *summary);
