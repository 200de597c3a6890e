/* Draws jumps as arrows in the margin of a listing. */
#pragma once

#include "analyzer/table.h"
#include "common/flow/adjacency.h"

/* `jumps` holds an Edge between the indexes of two rows for each; it is reordered. Short jumps get
 * the lanes nearest the code, and those that find no lane, or are very long, no arrow. */
void arrows_draw(Table *table, const char *column, GArray *jumps, bool unicode);
