/* The options that say how a table is printed, and the printing. Start from `Output o = {0}`. */
#pragma once

#include "ui/render/render.h"

typedef enum { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON } Format;
typedef enum { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER } ColourChoice;

typedef struct {
    Format format;
    ColourChoice colour;
    unsigned width; /* 0 for the terminal's */
} Output;

/* Adds --format, --width and --color, which fill `output`. */
void output_add_options(GOptionContext *context, Output *output);
/* Tells a query who will read its table, and how wide that may be. */
void output_prepare_query(const Output *output, Query *query);
/* Prints to standard output. */
bool output_table(const Output *output, const Table *table, GError **error);

/* Flushes a stream, and fails if anything could not be written to it; `name` is for the message. */
bool flush_stream(FILE *out, const char *name, GError **error);
