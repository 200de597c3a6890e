/* Thread time in the summary. */
#pragma once

#include "analyzer/selection.h"

/* Adds the totals of each state and the concurrency histogram. */
void threads_summarize(const Selection *selection, Table *summary);
