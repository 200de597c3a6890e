/* A screen in memory. Everything is drawn here, and only terminal.c knows how it is shown. */
#pragma once

#include "ui/render/line.h"

typedef enum {
    PEN_BOLD = 1 << 0,
    PEN_UNDERLINE = 1 << 1,
    PEN_REVERSE = 1 << 2,
} PenFlag;

enum { FILL_COUNT = 8, MARGIN = 2 /* left of tables and prose */ };

typedef struct {
    uint8_t ink;
    uint8_t fill; /* 1 to FILL_COUNT for dark text on a warm background, in place of the ink */
    uint8_t flags;
} Pen;

/* The ink, and then any other members by name. */
#define PEN(...) ((Pen){.ink = __VA_ARGS__})
#define PLAIN_PEN PEN(INK_PLAIN)

typedef struct {
    gunichar character; /* 0 in the second column of a wide one */
    gunichar accent;    /* a combining character, or 0 */
    Pen pen;
} Glyph;

typedef struct {
    int width, height;
    bool unicode, colour; /* what the terminal can show */
    Glyph glyphs[];
} Canvas;

/* Blank. Free it with g_free(). */
Canvas *canvas_new(int width, int height, bool unicode, bool colour);

static inline Glyph *canvas_glyph(const Canvas *canvas, int x, int y) {
    return (Glyph *)&canvas->glyphs[y * canvas->width + x];
}

/* A rectangle of a canvas. Positions count from its corner, and what falls outside it is lost. */
typedef struct {
    Canvas *canvas;
    int x, y, width, height;
} Area;

Area canvas_area(Canvas *canvas);
Area area_part(Area area, int x, int y, int width, int height);
static inline Area area_line(Area area, int y) {
    return area_part(area, 0, y, area.width, 1);
}
/* For a position on the canvas. */
bool area_contains(Area area, int x, int y);

static inline const char *area_symbol(Area area, const char *unicode, const char *ascii) {
    return area.canvas->unicode ? unicode : ascii;
}

/* Writes any bytes as text on the area's first line, and gives the position after them. What a
 * terminal would obey or could not show is spelt out, as in reports. */
int area_text(Area area, int x, Pen pen, const char *text);
[[gnu::format(printf, 4, 5)]]
int area_printf(Area area, int x, Pen pen, const char *format, ...);
/* The same, with an ellipsis if the text is cut. */
int area_fit(Area area, int x, Pen pen, const char *text);
/* The same for the name of a function, which is shortened by its own rules. */
int area_name(Area area, int x, Pen pen, const char *name);
/* Draws a line of the text renderer in its own inks. */
void area_put_line(Area area, int x, const TextLine *line);
/* Wraps prose from line `y` on, and gives the line after it. */
int area_paragraph(Area area, int y, Ink ink, const char *text);
/* Ends the text at the right edge, and gives the area to the left of it. */
Area area_text_right(Area area, Pen pen, const char *text);
void area_fill(Area area, Pen pen, const char *character);
/* Adds PenFlags to what has been drawn. Reversed text loses its colour, so it reads as one bar. */
void area_emphasize(Area area, unsigned flags);
