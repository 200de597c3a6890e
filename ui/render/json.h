/* Writes JSON piece by piece, so that a million rows need no tree in memory. All of it is ASCII
 * without a `<`, so it is as harmless on a terminal or in a page as in a file. */
#pragma once

#include "analyzer/table.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    GHashTable *encoded; /* by the text's address */
} JsonWriter;

JsonWriter json_writer(FILE *out);
void json_writer_clear(JsonWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JsonWriter, json_writer_clear)

/* The text must stay as it is for as long as the writer. Bytes that are no UTF-8 are replaced. */
void json_write_text(JsonWriter *writer, const char *text);
void json_write_cell(JsonWriter *writer, Cell cell);

/* A cell that is a number, as JSON and CSV give it: in full, and an address without quotes. */
void write_raw_number(FILE *out, Cell cell);
