/* The byte map of a cacheline and the rows beneath it, which `sharing` and `memory` have in common.
 * Their tables also have the columns `object`, `percent`, `samples`, `reads` and `writes`. */
#pragma once

#include "analyzer/data/uses.h"

void table_add_map_columns(Table *table);
/* Shows in `row` which thread reads and writes each byte. */
void table_set_map(Table *table, Row *row, const GArray *uses);

void table_add_expansion_columns(Table *table);
/* Adds a row for each offset, with rows for its threads and their source lines. */
void table_expand_line(Table *table, const Selection *selection, Row *row, const GArray *uses,
                       uint64_t whole_weight);
