#include "ui/tui/canvas.h"

#include "ui/render/layout.h"
#include "ui/render/safe_text.h"
#include "ui/render/shorten.h"

Canvas *canvas_new(int width, int height, bool unicode, bool colour) {
    Canvas *canvas = g_malloc(sizeof *canvas + sizeof(Glyph) * width * height);
    *canvas = (Canvas){width, height, unicode, colour};
    for (int i = 0; i < width * height; i++)
        canvas->glyphs[i] = (Glyph){.character = ' '};
    return canvas;
}

Area canvas_area(Canvas *canvas) {
    return (Area){canvas, 0, 0, canvas->width, canvas->height};
}

Area area_part(Area area, int x, int y, int width, int height) {
    int left = CLAMP(x, 0, area.width), top = CLAMP(y, 0, area.height);
    int right = CLAMP(x + width, left, area.width), bottom = CLAMP(y + height, top, area.height);
    return (Area){area.canvas, area.x + left, area.y + top, right - left, bottom - top};
}

bool area_contains(Area area, int x, int y) {
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

/* Half of a wide character cannot stand alone, so covering one half blanks the other. */
static void put_glyph(Area area, int x, int width, Glyph glyph) {
    if (x < 0 || x + width > area.width || area.height < 1)
        return;
    Glyph *at = canvas_glyph(area.canvas, area.x + x, area.y);
    if (!at->character)
        at[-1] = (Glyph){.character = ' ', .pen = at[-1].pen};
    if (area.x + x + width < area.canvas->width && !at[width].character)
        at[width].character = ' ';
    at[0] = glyph;
    if (width == 2)
        at[1] = (Glyph){.pen = glyph.pen};
}

static int width_of(gunichar character) {
    char text[8] = {};
    g_unichar_to_utf8(character, text);
    return text_width(text);
}

/* `inks` has one for each byte, or is null to leave that to the pen. */
static int put_safe_text(Area area, int x, Pen pen, const char *text, const char *inks) {
    Glyph last = {};
    int last_width = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        int width = character < 0x80 ? 1 : width_of(character);
        pen.ink = inks ? inks[at - text] : pen.ink;
        if (width)
            put_glyph(area, x, last_width = width, last = (Glyph){character, 0, pen});
        else if (last_width)
            put_glyph(area, x - last_width, last_width, (Glyph){last.character, character, pen});
        x += width;
    }
    return x;
}

static char *make_safe(Area area, const char *text) {
    GString *safe = g_string_new(nullptr);
    safe_text_append(safe, text, area.canvas->unicode);
    return g_string_free(safe, false);
}

int area_text(Area area, int x, Pen pen, const char *text) {
    g_autofree char *safe = make_safe(area, text);
    return put_safe_text(area, x, pen, safe, nullptr);
}

int area_printf(Area area, int x, Pen pen, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return area_text(area, x, pen, text);
}

static int put_shortened(Area area, int x, Pen pen, const char *text,
                         typeof(shorten_text) shorten) {
    g_autofree char *safe = make_safe(area, text);
    g_autofree char *shortened = shorten(safe, MAX(area.width - x, 0), area.canvas->unicode);
    return put_safe_text(area, x, pen, shortened, nullptr);
}

int area_fit(Area area, int x, Pen pen, const char *text) {
    return put_shortened(area, x, pen, text, shorten_text);
}

int area_name(Area area, int x, Pen pen, const char *name) {
    return put_shortened(area, x, pen, name, shorten_name);
}

void area_put_line(Area area, int x, const TextLine *line) {
    put_safe_text(area, x, PLAIN_PEN, line->text->str, line->inks->str);
}

int area_paragraph(Area area, int y, Ink ink, const char *text) {
    g_autofree char *safe = make_safe(area, text);
    g_autoptr(GPtrArray) lines = lines_new();
    line_pad(lines_add(lines), MARGIN);
    lines_wrap(lines, safe, ink, CLAMP(area.width - 1, 2 * MARGIN, PROSE_WIDTH));
    for (unsigned i = 0; i < lines->len; i++)
        area_put_line(area_line(area, y++), 0, lines->pdata[i]);
    return y;
}

Area area_text_right(Area area, Pen pen, const char *text) {
    int width = area_text(area_part(area, 0, 0, 0, 0), 0, pen, text);
    int x = MAX(area.width - width, 0);
    area_text(area, x, pen, text);
    return area_part(area, 0, 0, x, area.height);
}

void area_fill(Area area, Pen pen, const char *character) {
    Glyph glyph = {.character = g_utf8_get_char(character), .pen = pen};
    for (int y = 0; y < area.height; y++)
        for (int x = 0; x < area.width; x++)
            put_glyph(area_line(area, y), x, 1, glyph);
}

void area_emphasize(Area area, unsigned flags) {
    for (int y = 0; y < area.height; y++)
        for (int x = 0; x < area.width; x++) {
            Pen *pen = &canvas_glyph(area.canvas, area.x + x, area.y + y)->pen;
            pen->flags |= flags;
            if (flags & PEN_REVERSE)
                pen->ink = pen->fill = 0;
        }
}
