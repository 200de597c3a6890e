/* Draws the visible rows of an outline with the text renderer's layout, around the cursor. */
#pragma once

#include "ui/render/layout.h"
#include "ui/tui/canvas.h"
#include "ui/tui/outline.h"

typedef struct Sheet Sheet;

/* Borrows the outline. A `bare` sheet has no titles and no notes. `top` is as sheet_top() gave,
 * or NO_ENTRY to start wherever suits the cursor. */
Sheet *sheet_new(const Outline *outline, bool bare, uint32_t top);
void sheet_free(Sheet *sheet);

typedef struct {
    bool has_cursor;
    const char *search;
    int sort_column; /* or -1 */
    bool rising;
} SheetLook;

void sheet_draw(Sheet *sheet, Area area, SheetLook look);
/* The first step to the right shows every column in full, and further ones move along them. False
 * at either end. */
bool sheet_pan(Sheet *sheet, int direction);
/* Makes the next drawing put the cursor in the middle, if it has to scroll at all. */
void sheet_centre(Sheet *sheet);

/* The rest tell of the last drawing. */

uint32_t sheet_top(const Sheet *sheet);
/* Of the first section; null if it had no rows. */
const Layout *sheet_layout(const Sheet *sheet);
bool sheet_showed_notes(const Sheet *sheet);

typedef struct {
    uint32_t entry; /* or NO_ENTRY */
    bool on_fold;   /* on the entry's fold marker */
    int column;     /* whose title is there, or -1 */
} SheetPlace;

SheetPlace sheet_place_at(const Sheet *sheet, int x, int y);
