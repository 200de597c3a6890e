/* Prints a table. A failure to write shows in ferror(). */
#pragma once

#include "ui/render/layout.h"

#include <stdio.h>

/* With its further sections, and then the notes of all. */
void render_text(FILE *out, const Table *table, TextStyle style);
/* Without its notes. Text that a spreadsheet would take for a formula starts with `'`. */
void render_csv(FILE *out, const Table *table);
void render_json(FILE *out, const Table *table);
