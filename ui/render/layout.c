#include "ui/render/layout.h"

#include "analyzer/cell_format.h"
#include "analyzer/profile.h"
#include "ui/render/safe_text.h"

#include <math.h>

/* Text shrinks to these widths, for each of its claims, before a column is left out for it, before
 * the bars are, and at the most. */
enum { COMFORTABLE_WIDTH = 18, TIGHT_WIDTH = 12, LEAST_WIDTH = 4 };

typedef struct {
    Slot slot;
    unsigned natural;
    unsigned claim; /* its share of the room for text: 0 if it cannot shrink */
} Candidate;

void cell_to_text(Cell cell, bool unicode, GString *out) {
    g_string_truncate(out, 0);
    if (cell_is_text(cell))
        safe_text_append(out, cell.type == CELL_PATH ? path_last_part(cell.text) : cell.text,
                         unicode);
    else if (cell.type == CELL_DRAWING)
        safe_text_append(out, cell.drawing->text, unicode);
    else
        g_string_append(out, FORMATTED(cell));
}

bool cell_is_blank(Cell cell) {
    return cell.type == CELL_NULL || (cell_is_text(cell) && !*cell.text) ||
           (cell.type == CELL_DRAWING && !*cell.drawing->text);
}

/* Formatting a number is slow, so only those that may be the widest yet are formatted. */
typedef struct {
    double largest, least, nearest_zero;
    uint8_t type;
    unsigned width;
} Extremes;

static unsigned measure_cell(const Layout *layout, Cell cell, Extremes *seen, GString *scratch) {
    double value = cell_value(cell);
    if (cell_is_number(cell) && cell.type == seen->type && cell.type != CELL_BYTES &&
        value <= seen->largest && value >= seen->least &&
        (value <= 0 || value >= seen->nearest_zero))
        return seen->width;
    cell_to_text(cell, layout->style.unicode, scratch);
    unsigned width = text_width(scratch->str);
    if (cell_is_number(cell)) {
        if (cell.type != seen->type)
            *seen = (Extremes){value, value, INFINITY, cell.type, 0};
        seen->largest = MAX(seen->largest, value);
        seen->least = MIN(seen->least, value);
        seen->nearest_zero = value > 0 ? MIN(seen->nearest_zero, value) : seen->nearest_zero;
        seen->width = MAX(seen->width, width);
    }
    return width;
}

/* False if the column shows nothing. */
static bool measure(const Layout *layout, Candidate *candidate) {
    const Table *table = layout->table;
    Slot *slot = &candidate->slot;
    const Column *column = &table->columns[slot->column];
    g_autoptr(GString) scratch = g_string_new(nullptr);
    Extremes own = {}, joined = {};
    bool has_drawing = false, has_text = false, has_source = false;
    for (size_t i = 0; i < table->row_count; i++) {
        const Row *row = table->rows[i];
        Cell cell = row->cells[slot->column];
        if (row->heading || cell_is_blank(cell))
            continue;
        unsigned width = measure_cell(layout, cell, &own, scratch);
        if (slot->joined >= 0 && !cell_is_blank(row->cells[slot->joined]))
            width += 1 + measure_cell(layout, row->cells[slot->joined], &joined, scratch);
        if (column->flags & COLUMN_INDENTED)
            width += INDENT_WIDTH * MIN(row->depth, layout->style.width);
        candidate->natural = MAX(candidate->natural, width);
        has_drawing |= cell.type == CELL_DRAWING;
        has_text |= cell_is_text(cell);
        has_source |= cell.type == CELL_SOURCE;
    }
    if (!candidate->natural)
        return false;
    if (has_text)
        candidate->claim = has_source                        ? 4
                           : column->flags & COLUMN_INDENTED ? 3
                           : column->flags & COLUMN_OPTIONAL ? 1
                                                             : 2;
    cell_to_text(cell_text(column->title), layout->style.unicode, scratch);
    candidate->natural = MAX(candidate->natural, text_width(scratch->str));
    slot->right_aligned = !candidate->claim && !has_drawing;
    slot->bar_width = layout->style.bars && column->flags & COLUMN_BAR ? 1 + BAR_WIDTH : 0;
    return true;
}

static GArray *list_candidates(const Layout *layout) {
    const Table *table = layout->table;
    GArray *candidates = g_array_new(false, false, sizeof(Candidate));
    for (int leading = 1; leading >= 0; leading--)
        for (unsigned i = 0; i < table->column_count; i++) {
            unsigned flags = table->columns[i].flags;
            if (flags & (COLUMN_DATA_ONLY | COLUMN_BELOW | COLUMN_JOINED) ||
                ((flags & COLUMN_LEADING) != 0) != leading)
                continue;
            bool joins = i + 1 < table->column_count && table->columns[i + 1].flags & COLUMN_JOINED;
            Candidate candidate = {.slot = {.column = i, .joined = joins ? (int)i + 1 : -1}};
            if (measure(layout, &candidate))
                g_array_append_val(candidates, candidate);
        }
    return candidates;
}

/* Places the slots, with text no wider than `share` for each claim, and gives their whole width. */
static unsigned place(GArray *candidates, unsigned share) {
    unsigned end = 0;
    for (unsigned i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        Slot *slot = &candidate->slot;
        slot->x = i ? end + COLUMN_GAP : 0;
        slot->width = candidate->claim ? MIN(candidate->natural, candidate->claim * share)
                                       : candidate->natural;
        end = slot->x + slot->width + slot->bar_width;
    }
    return end;
}

static bool drop_last_optional(const Table *table, GArray *candidates) {
    int last = -1;
    for (unsigned i = 0; i < candidates->len; i++) {
        unsigned column = g_array_index(candidates, Candidate, i).slot.column;
        if (table->columns[column].flags & COLUMN_OPTIONAL &&
            (last < 0 || column > g_array_index(candidates, Candidate, last).slot.column))
            last = i;
    }
    if (last >= 0)
        g_array_remove_index(candidates, last);
    return last >= 0;
}

static void fit(const Layout *layout, GArray *candidates) {
    unsigned width = layout->style.width;
    while (place(candidates, COMFORTABLE_WIDTH) > width &&
           drop_last_optional(layout->table, candidates))
        continue;
    for (unsigned i = candidates->len; i-- > 0 && place(candidates, TIGHT_WIDTH) > width;)
        g_array_index(candidates, Candidate, i).slot.bar_width = 0;
    unsigned share = MAX(width, LEAST_WIDTH);
    while (place(candidates, share) > width && share > LEAST_WIDTH)
        share--;
}

static void link_rows(Layout *layout) {
    const Table *table = layout->table;
    layout->parents = table_parents(table);
    layout->followed = g_new(bool, table->row_count);
    g_autofree bool *has_child = g_new0(bool, table->row_count + 1);
    for (size_t i = table->row_count; i-- > 0;) {
        layout->followed[i] = has_child[layout->parents[i]];
        has_child[layout->parents[i]] = true;
    }
}

Layout *layout_new(const Table *table, TextStyle style) {
    Layout *layout = g_new0(Layout, 1);
    layout->table = table;
    layout->style = style;
    g_autoptr(GArray) candidates = list_candidates(layout);
    fit(layout, candidates);
    layout->slots = g_new(Slot, candidates->len);
    layout->indent_levels = UINT32_MAX;
    for (unsigned i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        Slot slot = layout->slots[layout->slot_count++] = candidate->slot;
        if (table->columns[slot.column].flags & COLUMN_INDENTED && slot.width < candidate->natural)
            layout->indent_levels = MAX(slot.width / 2 / INDENT_WIDTH, 4);
    }
    if (table->prune_by)
        link_rows(layout);
    return layout;
}

void layout_free(Layout *layout) {
    if (!layout)
        return;
    g_free(layout->slots);
    g_free(layout->parents);
    g_free(layout->followed);
    g_free(layout);
}
