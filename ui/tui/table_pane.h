/* A pane that shows a table as `ptu report` does, with folds, marks and an order. */
#pragma once

#include "ui/tui/pane.h"

/* Takes the query. */
Pane *table_pane_new(Scene *scene, Query *query);
/* The findings, a line each. */
Pane *table_pane_of_findings(Scene *scene);
constexpr size_t NO_CURSOR = SIZE_MAX;
/* Takes a table that is no answer to a query: a menu, or with NO_CURSOR a text. */
Pane *table_pane_fixed(Scene *scene, Table *table, size_t cursor);

/* The rest do nothing, and give zero, for any other type of pane. */

/* Once it has loaded, the cursor goes to the row most like the target, or else to the hottest. */
void table_pane_seek(Pane *pane, Target target);
/* How many rows are not hidden by a fold. */
unsigned table_pane_row_count(const Pane *pane);
bool table_pane_can_fold(const Pane *pane);
/* Adds the filters that keep the marked rows. False if there are none. */
bool table_pane_narrow_to_marks(const Pane *pane, Query *query);

/* The columns to sort by, from left to right and then those that found no room; or null. */
GArray *table_pane_sort_columns(const Pane *pane);
/* null if the rows are in no column's order. */
const Column *table_pane_sort_column(const Pane *pane);
/* Sorts by a column, or inverts its order if it does already. With null, by the view's own. */
void table_pane_sort(Pane *pane, const char *column);

/* The title by which people can tell a column from the others. */
static inline const char *column_label(const Column *column) {
    return *column->title ? column->title : column->name;
}
