/* Views, and the one function that turns a profile and a query into a table. */
#pragma once

#include "analyzer/selection.h"

typedef struct {
    const char *name;
    const char *summary;     /* one line for --help: lower case, no final stop */
    const char *const *keys; /* for --by, the default first, ending with null; or null */
    bool takes_function;     /* and needs it */
    unsigned options;        /* ViewOption bits */
    /* Gives all rows: sorting, --top and the note on filters are query_run()'s work. What was not
     * measured is no error: it gives null cells or no rows, and a note. */
    Table *(*build)(const Selection *selection, GError **error);
} View;

/* The views in the order of --help; null after the last. */
const View *view_at(unsigned index);
/* null is the summary. Fails with the nearest name. */
const View *view_find(const char *name, GError **error);

/* Whether the view exists and takes these options: all that can be told without a profile. */
bool query_check(const Query *query, GError **error);
Table *query_run(const Profile *profile, const Query *query, GError **error);
/* Runs another query on what is already selected; its own filters and event are ignored. */
Table *query_run_selected(const Selection *selection, const Query *query, GError **error);

/* How many rows a query asks for, of a table with this `default_top`. */
size_t query_top(const Query *query, size_t default_top);
/* Applies --sort and --top, as query_run() does. */
bool query_order_table(const Query *query, Table *table, GError **error);
