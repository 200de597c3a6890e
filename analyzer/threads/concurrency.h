/* How many threads worked at once, and for how long. */
#pragma once

#include "analyzer/selection.h"

/* An array of double: element k is the wall time in which k threads were working, rather than
 * spinning, blocked or preempted. It ends with the highest k that has any. */
GArray *concurrency_histogram(const Selection *selection);
