#include "ui/render/row_text.h"

#include "ui/render/safe_text.h"
#include "ui/render/shorten.h"

#include <math.h>
#include <string.h>

enum { PROSE_INDENT = 4 };

typedef struct {
    const Layout *layout;
    const Row *row;
    size_t index;
    GPtrArray *lines;
    TextLine *line;
    GString *scratch;
} Pen;

/* Valid until the next call. */
static const char *text_of(Pen *pen, Cell cell) {
    cell_to_text(cell, pen->layout->style.unicode, pen->scratch);
    return pen->scratch->str;
}

static Ink ink_of(const Pen *pen, Cell cell) {
    bool is_nothing = (cell.type == CELL_COUNT || cell.type >= CELL_SECONDS) && !cell_value(cell);
    return cell.ink ? cell.ink : is_nothing ? INK_DIM : pen->row->ink;
}

static void draw_guides(Pen *pen, size_t index, unsigned levels, bool is_own) {
    static const char *const guides[2][2][2] = {{{"  ", "| "}, {"`-", "|-"}},
                                                {{"  ", "│ "}, {"└─", "├─"}}};
    const Layout *layout = pen->layout;
    if (!levels)
        return;
    draw_guides(pen, layout->parents[index] - 1, levels - 1, false);
    line_append(pen->line, guides[layout->style.unicode][is_own][layout->followed[index]], INK_DIM);
}

static void draw_indent(Pen *pen) {
    unsigned depth = pen->row->depth, most = pen->layout->indent_levels;
    unsigned levels = depth ? (depth - 1) % most + 1 : 0;
    if (levels < depth) {
        g_autofree char *hidden = g_strdup_printf("+%u ", depth - levels);
        line_append(pen->line, hidden, INK_DIM);
    }
    if (pen->layout->parents)
        draw_guides(pen, pen->index, levels, true);
    else
        line_pad(pen->line, pen->line->width + INDENT_WIDTH * levels);
}

static void draw_drawing(Pen *pen, Cell cell) {
    const char *ink = cell.drawing->inks;
    for (const char *at = text_of(pen, cell); *at; at = g_utf8_next_char(at)) {
        char character[8] = {};
        memcpy(character, at, g_utf8_next_char(at) - at);
        line_append(pen->line, character, *ink ? (Ink)*ink++ : ink_of(pen, cell));
    }
}

static void draw_bar(Pen *pen, Cell cell) {
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    bool unicode = pen->layout->style.unicode;
    long length = lround(MIN(fabs(cell_value(cell)), 100) / 100 * BAR_WIDTH * 8);
    line_append(pen->line, " ", INK_PLAIN);
    for (; length > 0; length -= 8)
        line_append(pen->line,
                    unicode       ? eighths[MIN(length, 8)]
                    : length >= 4 ? "#"
                                  : "",
                    cell.ink ? cell.ink : INK_ACCENT);
}

static void draw_text(Pen *pen, const Slot *slot, Cell cell) {
    bool unicode = pen->layout->style.unicode;
    Cell joined = slot->joined < 0 ? cell_null() : pen->row->cells[slot->joined];
    g_autofree char *suffix =
        cell_is_blank(joined) ? g_strdup("") : g_strconcat(":", text_of(pen, joined), nullptr);
    unsigned end = slot->x + slot->width, taken = pen->line->width + text_width(suffix);
    unsigned room = end - MIN(taken, end);
    g_autofree char *text =
        (cell.type == CELL_NAME ? shorten_name : shorten_text)(text_of(pen, cell), room, unicode);
    if (slot->right_aligned)
        line_pad(pen->line, pen->line->width + room - text_width(text));
    line_append(pen->line, text, ink_of(pen, cell));
    line_append(pen->line, suffix, ink_of(pen, cell));
}

static void draw_slot(Pen *pen, const Slot *slot) {
    unsigned flags = pen->layout->table->columns[slot->column].flags;
    Cell cell = pen->row->cells[slot->column];
    if (cell_is_blank(cell))
        return;
    line_pad(pen->line, slot->x);
    if (flags & COLUMN_INDENTED)
        draw_indent(pen);
    if (cell.type == CELL_DRAWING)
        draw_drawing(pen, cell);
    else if (flags & COLUMN_WRAPPED)
        lines_wrap(pen->lines, text_of(pen, cell), ink_of(pen, cell), pen->layout->style.width);
    else
        draw_text(pen, slot, cell);
    if (slot->bar_width && cell_is_number(cell))
        draw_bar(pen, cell);
}

static void draw_heading(Pen *pen) {
    const Layout *layout = pen->layout;
    for (unsigned i = 0; i < layout->table->column_count; i++) {
        Cell cell = pen->row->cells[i];
        if (!cell_is_text(cell) || cell_is_blank(cell))
            continue;
        g_autofree char *text =
            shorten_text(text_of(pen, cell), layout->style.width, layout->style.unicode);
        line_append(pen->line, text, ink_of(pen, cell));
        return;
    }
}

static void draw_prose(Pen *pen, const Column *column, Cell cell) {
    pen->line = lines_add(pen->lines);
    line_pad(pen->line, PROSE_INDENT);
    if (*column->title) {
        line_append(pen->line, text_of(pen, cell_text(column->title)), INK_DIM);
        line_append(pen->line, ": ", INK_DIM);
    }
    if (cell.type == CELL_DRAWING)
        draw_drawing(pen, cell);
    else
        lines_wrap(pen->lines, text_of(pen, cell), cell.ink,
                   MIN(pen->layout->style.width, PROSE_WIDTH));
    line_clip(pen->line, pen->layout->style.width);
}

void draw_row(const Layout *layout, size_t index, GPtrArray *lines) {
    const Table *table = layout->table;
    g_autoptr(GString) scratch = g_string_new(nullptr);
    Pen pen = {layout, table->rows[index], index, lines, lines_add(lines), scratch};
    if (pen.row->heading) {
        draw_heading(&pen);
        return;
    }
    for (unsigned i = 0; i < layout->slot_count; i++)
        draw_slot(&pen, &layout->slots[i]);
    line_clip(pen.line, layout->style.width);
    for (unsigned i = 0; i < table->column_count; i++)
        if (table->columns[i].flags & COLUMN_BELOW && !cell_is_blank(pen.row->cells[i]))
            draw_prose(&pen, &table->columns[i], pen.row->cells[i]);
}

void draw_titles(const Layout *layout, GPtrArray *lines) {
    g_autoptr(GString) scratch = g_string_new(nullptr);
    g_autoptr(TextLine) line = line_new();
    Pen pen = {.layout = layout, .line = line, .scratch = scratch};
    for (unsigned i = 0; i < layout->slot_count; i++) {
        Slot slot = layout->slots[i];
        slot.joined = -1;
        line_pad(line, slot.x);
        draw_text(&pen, &slot,
                  cell_inked(cell_text(layout->table->columns[slot.column].title), INK_STRONG));
    }
    line_clip(line, layout->style.width);
    if (line->width)
        g_ptr_array_add(lines, g_steal_pointer(&line));
}
