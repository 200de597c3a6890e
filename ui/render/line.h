/* One line of safe text with its colours, ready for a file or a screen. */
#pragma once

#include "analyzer/table.h"

typedef struct {
    GString *text;
    GString *inks;  /* an Ink for each byte of `text`; never INK_PLAIN */
    unsigned width; /* in terminal columns */
} TextLine;

TextLine *line_new(void);
void line_free(TextLine *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextLine, line_free)

/* An array of lines that frees them. */
GPtrArray *lines_new(void);
/* Adds an empty line to the array, and gives it. */
TextLine *lines_add(GPtrArray *lines);

/* The text must be safe. */
void line_append(TextLine *line, const char *text, Ink ink);
/* Appends spaces up to a column. */
void line_pad(TextLine *line, unsigned width);
/* Drops what lies beyond a column, and spaces at the end. */
void line_clip(TextLine *line, unsigned width);

/* Appends safe text to the last line. At spaces, it goes on in new lines, under its own start. */
void lines_wrap(GPtrArray *lines, const char *text, Ink ink, unsigned width);
