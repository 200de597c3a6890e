/* Chooses which of a table's columns fit a width, and how wide each is. */
#pragma once

#include "analyzer/table.h"

typedef struct {
    unsigned width; /* in terminal columns */
    bool unicode, bars;
    bool colour; /* for those that print; lines always carry their inks */
} TextStyle;

enum { COLUMN_GAP = 2, BAR_WIDTH = 10, INDENT_WIDTH = 2, PROSE_WIDTH = 100 };

/* A column as people see it. */
typedef struct {
    unsigned column;
    int joined; /* the column that follows it after a colon, or -1 */
    unsigned x, width;
    unsigned bar_width; /* after `width`, with the space before the bar */
    bool right_aligned;
} Slot;

typedef struct {
    const Table *table;
    TextStyle style;
    Slot *slots; /* from left to right */
    unsigned slot_count;
    /* A tree that is deeper than this starts again at the left, after a number of levels. */
    unsigned indent_levels;
    /* Of a call tree, for its guides; else null. By row: as table_parents() gives, and whether a
     * sibling follows it. */
    uint32_t *parents;
    bool *followed;
} Layout;

/* Borrows the table, without its further sections; its rows must stay as they are. */
Layout *layout_new(const Table *table, TextStyle style);
void layout_free(Layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layout, layout_free)

/* Sets `out` to the whole of a cell as safe text. */
void cell_to_text(Cell cell, bool unicode, GString *out);
/* Whether people would see nothing of it. */
bool cell_is_blank(Cell cell);
