/* Numbers as people read them: 12,345 and 1.234 s and 30.1% and 4.0 KiB. */
#pragma once

#include "analyzer/table.h"
#include "common/plural.h"

typedef struct {
    char text[40];
} Formatted;

/* "" unless the cell is a number. */
Formatted cell_format(Cell cell);

/* For the arguments of a printf: valid until the end of the statement. */
#define FORMATTED(cell) (cell_format(cell).text)
#define COUNT_TEXT(count) FORMATTED(cell_count(count))
#define TIME_TEXT(ns) FORMATTED(cell_nanoseconds(ns))
#define SHARE_TEXT(part, whole) FORMATTED(cell_share(part, whole))
