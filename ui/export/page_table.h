/* Writes tables for the HTML page, as page/tables.js reads them. Text is written once, in a list at
 * the end, and is otherwise given by its index there. */
#pragma once

#include "analyzer/table.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    GHashTable *indexes;
    GPtrArray *strings;
} PageWriter;

PageWriter page_writer(FILE *out);
void page_writer_clear(PageWriter *page);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PageWriter, page_writer_clear)

unsigned page_string(PageWriter *page, const char *text);
/* One section. Columns that are for programs only are left out. */
void page_write_table(PageWriter *page, const Table *table);
void page_write_strings(PageWriter *page);
