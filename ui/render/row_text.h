/* Draws the rows of a table as lines of text, for `ptu report` and the terminal UI alike. */
#pragma once

#include "ui/render/layout.h"
#include "ui/render/line.h"

/* Appends the line of column titles, unless there are none. */
void draw_titles(const Layout *layout, GPtrArray *lines);
/* Appends the row's line, and then any that its prose takes. */
void draw_row(const Layout *layout, size_t index, GPtrArray *lines);
