/* Makes names and source text from the profiled program fit for a terminal. */
#pragma once

#include <glib.h>

/* Valid UTF-8 on one line: bad bytes read `\xff`, and control characters `\x1b` or `\u202e`, as
 * does all beyond ASCII without `unicode`. Tabs become spaces. */
void safe_text_append(GString *out, const char *text, bool unicode);
/* The same, with `unicode`. Free it. */
char *safe_text(const char *text);

/* The terminal columns that safe text takes. */
unsigned text_width(const char *text);
/* The length in bytes of the longest start of safe text that fits `width` columns. */
size_t text_prefix(const char *text, unsigned width);
