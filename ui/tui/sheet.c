#include "ui/tui/sheet.h"

#include "ui/render/row_text.h"

enum { PANNED_WIDTH = 2000 };

/* The visible rows of a section as a table of their own, so that hidden ones take no width. */
typedef struct {
    Table shown;
    uint32_t first; /* the position of its first row among all that are visible */
    Layout *layout;
} Part;

typedef struct {
    uint32_t entry;
    int fold_x; /* or -1 */
    bool is_titles;
} DrawnLine;

struct Sheet {
    const Outline *outline;
    bool bare, centres, showed_notes;
    GPtrArray *parts;
    unsigned version; /* of the outline, when the parts were made for this style */
    TextStyle style;
    uint32_t top;
    int room, pan; /* the width beside the margin, and the steps taken to the right */
    GArray *lines;
};

static void part_free(void *data) {
    Part *part = data;
    layout_free(part->layout);
    g_free(part->shown.rows);
    g_free(part);
}

Sheet *sheet_new(const Outline *outline, bool bare, uint32_t top) {
    Sheet *sheet = g_new(Sheet, 1);
    *sheet = (Sheet){outline, bare, .parts = g_ptr_array_new_with_free_func(part_free), .top = top,
                     .lines = g_array_new(false, false, sizeof(DrawnLine))};
    return sheet;
}

void sheet_free(Sheet *sheet) {
    if (!sheet)
        return;
    g_ptr_array_unref(sheet->parts);
    g_array_unref(sheet->lines);
    g_free(sheet);
}

static const Entry *entry_at(const Sheet *sheet, uint32_t position) {
    return &sheet->outline->entries[sheet->outline->visible[position]];
}

static void make_parts(Sheet *sheet) {
    uint32_t count = sheet->outline->visible_count;
    g_ptr_array_set_size(sheet->parts, 0);
    for (uint32_t position = 0; position < count;) {
        const Table *section = entry_at(sheet, position)->section;
        Part *part = g_new(Part, 1);
        *part = (Part){*section, .first = position};
        part->shown.rows = g_new(Row *, MIN(section->row_count, count));
        part->shown.row_count = 0;
        for (; position < count && entry_at(sheet, position)->section == section; position++)
            part->shown.rows[part->shown.row_count++] = (Row *)entry_at(sheet, position)->row;
        part->layout = layout_new(&part->shown, sheet->style);
        g_ptr_array_add(sheet->parts, part);
    }
    sheet->version = sheet->outline->version;
}

static const Part *part_at(const Sheet *sheet, uint32_t position) {
    unsigned i = sheet->parts->len - 1;
    while (((const Part *)sheet->parts->pdata[i])->first > position)
        i--;
    return sheet->parts->pdata[i];
}

/* What stands above a section's rows, and stays at the top while they scroll. The titles of its
 * columns, if it has any, are on line `*titles`. */
static GPtrArray *head_lines(const Sheet *sheet, uint32_t position, bool is_top, unsigned *titles) {
    const Part *part = part_at(sheet, position);
    GPtrArray *lines = lines_new();
    if (sheet->bare || (!is_top && position != part->first))
        return lines;
    if (!is_top)
        lines_add(lines);
    if (part->shown.title) {
        g_autoptr(GString) title = g_string_new(nullptr);
        cell_to_text(cell_text(part->shown.title), sheet->style.unicode, title);
        lines_add(lines);
        lines_wrap(lines, title->str, INK_ACCENT, sheet->room);
    }
    *titles = lines->len;
    draw_titles(part->layout, lines);
    return lines;
}

static GPtrArray *row_lines(const Sheet *sheet, uint32_t position) {
    const Part *part = part_at(sheet, position);
    GPtrArray *lines = lines_new();
    draw_row(part->layout, position - part->first, lines);
    return lines;
}

static int height_of(const Sheet *sheet, uint32_t position, bool is_top) {
    g_autoptr(GPtrArray) head = head_lines(sheet, position, is_top, &(unsigned){});
    g_autoptr(GPtrArray) rows = row_lines(sheet, position);
    return head->len + rows->len;
}

/* The first row of a screen of this height that ends with row `last`. */
static uint32_t top_for_last(const Sheet *sheet, uint32_t last, int height) {
    uint32_t top = last;
    for (int below = height_of(sheet, top, false);
         top > 0 && below + height_of(sheet, top - 1, true) <= height;)
        below += height_of(sheet, --top, false);
    return top;
}

static void scroll_to_cursor(Sheet *sheet, int height) {
    const Outline *outline = sheet->outline;
    uint32_t cursor = outline_position(outline, outline->cursor);
    uint32_t least = top_for_last(sheet, cursor, height);
    if (sheet->centres && (sheet->top < least || sheet->top > cursor))
        sheet->top = top_for_last(sheet, cursor, height / 2 + 1);
    sheet->centres = false;
    sheet->top = CLAMP(sheet->top, least, cursor);
    if (sheet->top + height > outline->visible_count)
        sheet->top = MIN(sheet->top, top_for_last(sheet, outline->visible_count - 1, height));
}

static int hidden_width(const Sheet *sheet) {
    return MAX(sheet->pan - 1, 0) * (sheet->room / 2);
}

static Area beside_margin(Area line) {
    return area_part(line, MARGIN, 0, line.width, 1);
}

static void draw_sort_mark(const Sheet *sheet, Area line, SheetLook look) {
    const Layout *layout = sheet_layout(sheet);
    for (unsigned i = 0; i < layout->slot_count; i++) {
        const Slot *slot = &layout->slots[i];
        if ((int)slot->column != look.sort_column)
            continue;
        unsigned title_width = strlen(layout->table->columns[slot->column].title);
        int x = slot->x + (slot->right_aligned ? slot->width : MIN(title_width, slot->width));
        area_text(beside_margin(line), x - hidden_width(sheet), PEN(INK_ACCENT),
                  look.rising ? area_symbol(line, "▴", "^") : area_symbol(line, "▾", "v"));
    }
}

/* In a call tree the marker ends the guides, which are dim; elsewhere it is in the margin. */
static int fold_position(const Layout *layout, Area line) {
    for (unsigned i = 0; i < layout->slot_count && layout->parents; i++) {
        if (!(layout->table->columns[layout->slots[i].column].flags & COLUMN_INDENTED))
            continue;
        int x = MARGIN + layout->slots[i].x;
        while (x < line.width && canvas_glyph(line.canvas, line.x + x, line.y)->pen.ink == INK_DIM)
            x++;
        return x - 1;
    }
    return 0;
}

static Area next_line(Sheet *sheet, Area area, DrawnLine drawn) {
    g_array_append_val(sheet->lines, drawn);
    return area_line(area, sheet->lines->len - 1);
}

static void draw_head(Sheet *sheet, Area area, uint32_t position, SheetLook look) {
    unsigned titles = 0;
    g_autoptr(GPtrArray) lines = head_lines(sheet, position, position == sheet->top, &titles);
    for (unsigned i = 0; i < lines->len; i++) {
        bool is_titles = i == titles && entry_at(sheet, position)->section == sheet->outline->table;
        Area line = next_line(sheet, area, (DrawnLine){NO_ENTRY, -1, is_titles});
        area_put_line(beside_margin(line), -hidden_width(sheet), lines->pdata[i]);
        if (is_titles)
            draw_sort_mark(sheet, line, look);
    }
}

static void draw_entry(Sheet *sheet, Area area, uint32_t position, SheetLook look) {
    const Outline *outline = sheet->outline;
    uint32_t index = outline->visible[position];
    const Entry *entry = &outline->entries[index];
    unsigned y = sheet->lines->len;
    Area line = area_line(area, y);
    g_autoptr(GPtrArray) lines = row_lines(sheet, position);
    for (unsigned i = 0; i < lines->len; i++)
        area_put_line(beside_margin(next_line(sheet, area, (DrawnLine){index, -1, false})),
                      -hidden_width(sheet), lines->pdata[i]);
    if (!line.height)
        return;
    if (outline_has_children(outline, index)) {
        int x = hidden_width(sheet) ? 0 : fold_position(part_at(sheet, position)->layout, line);
        g_array_index(sheet->lines, DrawnLine, y).fold_x = x;
        area_text(line, x, PEN(entry->folded ? INK_ACCENT : INK_DIM),
                  entry->folded ? area_symbol(line, "▸", "+") : area_symbol(line, "▾", "-"));
    }
    if (entry->marked) {
        area_text(line, 0, PEN(INK_WARNING), area_symbol(line, "●", "*"));
        area_emphasize(line, PEN_BOLD);
    }
    if (outline_matches(outline, index, look.search))
        area_emphasize(area_part(line, MARGIN, 0, ((TextLine *)lines->pdata[0])->width, 1),
                       PEN_UNDERLINE);
    if (look.has_cursor && index == outline->cursor)
        area_emphasize(line, PEN_REVERSE);
}

/* Notes follow the rows if all of them fit. */
static bool draw_notes(const Table *table, Area area, int y) {
    for (int pass = 0; pass < 2; pass++) {
        int end = y;
        for (unsigned i = 0; i < table->notes->len; i++)
            end = area_paragraph(area_part(area, 0, 0, area.width, pass ? area.height : 0), end,
                                 INK_DIM, table->notes->pdata[i]);
        if (end > area.height)
            return false;
    }
    return true;
}

void sheet_draw(Sheet *sheet, Area area, SheetLook look) {
    const Outline *outline = sheet->outline;
    sheet->room = MAX(area.width - MARGIN, 1);
    TextStyle style = {sheet->pan ? PANNED_WIDTH : sheet->room, area.canvas->unicode, .bars = true};
    bool is_stale = sheet->version != outline->version || style.width != sheet->style.width ||
                    style.unicode != sheet->style.unicode;
    sheet->style = style;
    if (is_stale)
        make_parts(sheet);
    g_array_set_size(sheet->lines, 0);
    int y = 0;
    if (outline->count)
        scroll_to_cursor(sheet, area.height);
    else
        y = area_paragraph(area, !sheet->bare, INK_PLAIN, outline->table->empty ?: "No rows.");
    for (uint32_t position = sheet->top; position < outline->visible_count && y < area.height;
         position++) {
        draw_head(sheet, area, position, look);
        draw_entry(sheet, area, position, look);
        y = sheet->lines->len;
    }
    sheet->showed_notes = !sheet->bare && draw_notes(outline->table, area, y + 1);
}

bool sheet_pan(Sheet *sheet, int direction) {
    if (!sheet_layout(sheet) || sheet->pan + direction < 0)
        return false;
    TextStyle style = {PANNED_WIDTH, sheet->style.unicode, .bars = true};
    g_autoptr(Layout) whole = layout_new(sheet_layout(sheet)->table, style);
    const Slot *last = whole->slot_count ? &whole->slots[whole->slot_count - 1] : &(Slot){};
    int width = last->x + last->width + last->bar_width;
    if (direction > 0 && width <= hidden_width(sheet) + sheet->room)
        return false;
    sheet->pan += direction;
    return true;
}

void sheet_centre(Sheet *sheet) {
    sheet->centres = true;
}

uint32_t sheet_top(const Sheet *sheet) {
    return sheet->top;
}

const Layout *sheet_layout(const Sheet *sheet) {
    return sheet->parts->len && sheet->outline->table->row_count ? part_at(sheet, 0)->layout
                                                                 : nullptr;
}

bool sheet_showed_notes(const Sheet *sheet) {
    return sheet->showed_notes;
}

SheetPlace sheet_place_at(const Sheet *sheet, int x, int y) {
    if (y < 0 || y >= (int)sheet->lines->len)
        return (SheetPlace){NO_ENTRY, false, -1};
    DrawnLine line = g_array_index(sheet->lines, DrawnLine, y);
    SheetPlace place = {line.entry, line.fold_x >= 0 && ABS(x - line.fold_x) <= 1, -1};
    const Layout *layout = line.is_titles ? sheet_layout(sheet) : nullptr;
    for (unsigned i = 0; layout && i < layout->slot_count; i++)
        if (x + hidden_width(sheet) >= MARGIN + (int)layout->slots[i].x)
            place.column = layout->slots[i].column;
    return place;
}
