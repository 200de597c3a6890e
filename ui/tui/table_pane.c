#include "ui/tui/table_pane.h"

#include "analyzer/cell_format.h"
#include "analyzer/filters.h"
#include "ui/tui/sheet.h"

/* A call tree starts with the rows unfolded that hold this much. */
enum { OPEN_PERCENT = 50 };

typedef struct {
    Pane pane;
    bool is_brief, is_text;
    Outline *outline; /* with the sheet; null if the query failed */
    Sheet *sheet;
    char *order; /* Query.sort of the last load */
    bool seeks;
    Target sought;
    char *sought_text;
} TablePane;

static const PaneType table_type;

static TablePane *as_table_pane(const Pane *pane) {
    return pane->type == &table_type ? (TablePane *)pane : nullptr;
}

static Outline *outline_of(const Pane *pane) {
    return as_table_pane(pane) ? as_table_pane(pane)->outline : nullptr;
}

static void abridge_findings(Table *table) {
    static const char *const kept[] = {"percent", "kind", "function", "evidence", nullptr};
    for (Column *column = table->columns; column < table->columns + table->column_count; column++)
        column->flags = g_strv_contains(kept, column->name)
                            ? column->flags & (COLUMN_KEY | COLUMN_LEADING)
                            : (column->flags & COLUMN_KEY) | COLUMN_DATA_ONLY;
}

static void place_cursor(TablePane *self, const Query *query) {
    Outline *outline = self->outline;
    if (self->seeks)
        outline_go_to(outline, outline_find_target(outline, &self->sought));
    if (!strcmp(query->view, "tree"))
        outline_unfold_hot(outline, OPEN_PERCENT);
    else if (!strcmp(query->view, "sharing") && outline->count)
        outline_fold(outline, outline->cursor, false);
    self->seeks = false;
}

static bool load(Pane *pane, const Query *query, GError **error) {
    TablePane *self = (TablePane *)pane;
    g_autoptr(Outline) old = g_steal_pointer(&self->outline);
    uint32_t top = self->sheet ? sheet_top(self->sheet) : NO_ENTRY;
    g_clear_pointer(&self->sheet, sheet_free);
    Query narrower = *query;
    narrower.width = MAX((int)query->width - MARGIN, 1);
    Table *table = scene_run(pane->scene, &narrower, error);
    if (!table)
        return false;
    if (self->is_brief)
        abridge_findings(table);

    self->outline = outline_new(table, table->prune_by || query->expand);
    place_cursor(self, query);
    if (old && old->count)
        outline_inherit(self->outline, old);
    /* Whoever sorts wants to see what comes first now. */
    if (g_strcmp0(self->order, query->sort))
        self->outline->cursor = 0;
    query_set(&self->order, query->sort);
    self->sheet = sheet_new(self->outline, self->is_brief, top);
    sheet_centre(self->sheet);
    return true;
}

/* The first column of the order, or -1. */
static int find_sort_column(const Pane *pane, bool *rising) {
    const Table *table = outline_of(pane)->table;
    const char *order = pane->query && pane->query->sort ? pane->query->sort : table->sort;
    return order ? table_sort_column(table, order, rising) : -1;
}

static void draw(Pane *pane, Area area, bool focused) {
    SheetLook look = {focused && !((TablePane *)pane)->is_text, .search = pane->scene->search->str};
    look.sort_column = find_sort_column(pane, &look.rising);
    sheet_draw(((TablePane *)pane)->sheet, area, look);
}

/* Marked rows of a tree never nest, so there even their totals add up. */
static bool is_summable(const Table *table, const Column *column) {
    return column->flags & COLUMN_SUMMABLE ||
           (table->prune_by &&
            (!strcmp(column->name, "total_seconds") || !strcmp(column->name, "total_percent")));
}

static void draw_marked_total(const TablePane *self, Area line) {
    const Outline *outline = self->outline;
    const Layout *layout = sheet_layout(self->sheet);
    int x = area_printf(line, 1, PEN(INK_WARNING), "%u marked", outline->marked_count);
    for (unsigned i = 0; layout && i < layout->slot_count; i++) {
        const Column *column = &outline->table->columns[layout->slots[i].column];
        Cell sum = is_summable(outline->table, column)
                       ? outline_marked_sum(outline, layout->slots[i].column)
                       : cell_null();
        if (sum.type == CELL_NULL)
            continue;
        x = area_printf(line, x + 3, PLAIN_PEN, "%s ", column_label(column));
        x = area_text(line, x, PEN(INK_STRONG), FORMATTED(sum));
    }
}

static void draw_status(const Pane *pane, Area line) {
    const TablePane *self = (const TablePane *)pane;
    const Outline *outline = self->outline;
    if (!outline)
        return;
    const GPtrArray *notes = outline->table->notes;
    g_autofree char *position = g_strdup_printf(
        " %s/%s ", FORMATTED(cell_count(outline_position(outline, outline->cursor) + 1)),
        FORMATTED(cell_count(outline->visible_count)));
    if (outline->count)
        line = area_text_right(line, PEN(INK_DIM), position);
    if (outline->marked_count) {
        draw_marked_total(self, line);
    } else if (notes->len && !sheet_showed_notes(self->sheet)) {
        int x = area_printf(line, 1, PLAIN_PEN, "%u note%s (i): ", notes->len, plural(notes->len));
        area_fit(line, x, PEN(INK_DIM), notes->pdata[0]);
    }
}

GArray *table_pane_sort_columns(const Pane *pane) {
    const Outline *outline = outline_of(pane);
    const Layout *layout = outline ? sheet_layout(as_table_pane(pane)->sheet) : nullptr;
    if (!layout || !pane->query)
        return nullptr;
    GArray *columns = g_array_new(false, false, sizeof(Column));
    g_autofree bool *listed = g_new0(bool, outline->table->column_count);
    for (unsigned i = 0; i < layout->slot_count + outline->table->column_count; i++) {
        bool is_shown = i < layout->slot_count;
        unsigned index = is_shown ? layout->slots[i].column : i - layout->slot_count;
        Column column = outline->table->columns[index];
        bool lacked_room = (column.flags & (COLUMN_OPTIONAL | COLUMN_DATA_ONLY)) == COLUMN_OPTIONAL;
        if (!listed[index] && (is_shown || lacked_room) && !(column.flags & COLUMN_PEOPLE_ONLY))
            g_array_append_val(columns, column);
        listed[index] = true;
    }
    return columns;
}

const Column *table_pane_sort_column(const Pane *pane) {
    bool rising;
    int column = outline_of(pane) ? find_sort_column(pane, &rising) : -1;
    return column < 0 ? nullptr : &outline_of(pane)->table->columns[column];
}

void table_pane_sort(Pane *pane, const char *column) {
    if (!as_table_pane(pane) || !pane->query)
        return;
    bool rising = false;
    int present = outline_of(pane) ? find_sort_column(pane, &rising) : -1;
    bool inverts = present >= 0 && present == table_find_column(outline_of(pane)->table, column);
    g_autofree char *order = g_strconcat(!inverts ? "" : rising ? "-" : "+", column, nullptr);
    query_set(&pane->query->sort, column ? order : nullptr);
}

static bool sort_by_neighbour(Pane *pane, int direction) {
    g_autoptr(GArray) columns = table_pane_sort_columns(pane);
    const Column *present = table_pane_sort_column(pane);
    if (!columns || columns->len < 2)
        return false;
    unsigned next = 0;
    for (unsigned i = 0; present && i < columns->len; i++)
        if (!strcmp(g_array_index(columns, Column, i).name, present->name))
            next = (i + columns->len + direction) % columns->len;
    table_pane_sort(pane, g_array_index(columns, Column, next).name);
    return true;
}

static void go_left(TablePane *self) {
    Outline *outline = self->outline;
    const Entry *entry = &outline->entries[outline->cursor];
    if (sheet_pan(self->sheet, -1))
        return;
    if (outline_has_children(outline, outline->cursor) && !entry->folded)
        outline_fold(outline, outline->cursor, true);
    else
        outline_go_to(outline, entry->parent);
}

static void go_right(TablePane *self) {
    Outline *outline = self->outline;
    if (!outline_has_children(outline, outline->cursor))
        sheet_pan(self->sheet, 1);
    else if (outline->entries[outline->cursor].folded)
        outline_fold(outline, outline->cursor, false);
    else
        outline_move(outline, 1);
}

/* A text shows no cursor, so that starts from the edge, where each step scrolls. */
static bool move(TablePane *self, int distance) {
    if (self->is_text && distance) {
        uint32_t top = sheet_top(self->sheet), *cursor = &self->outline->cursor;
        *cursor = distance < 0 ? MIN(*cursor, top) : MAX(*cursor, top + self->pane.area.height - 1);
    }
    return outline_move(self->outline, distance);
}

static void go_to_hottest(TablePane *self) {
    Outline *outline = self->outline;
    uint32_t from = outline_has_children(outline, outline->cursor) ? outline->cursor : NO_ENTRY;
    if (outline->table->prune_by) {
        outline_go_to(outline, outline_hot_path_end(outline, from));
        outline_fold(outline, outline->cursor, false);
    } else {
        outline_go_to(outline, outline_find_target(outline, &(Target){}));
    }
    sheet_centre(self->sheet);
}

static bool act(Pane *pane, Action action) {
    TablePane *self = (TablePane *)pane;
    Outline *outline = self->outline;
    if (!outline || !outline->count)
        return false;
    switch (action) {
    case ACTION_LEFT:
    case ACTION_RIGHT:
        (action == ACTION_LEFT ? go_left : go_right)(self);
        return true;
    case ACTION_FAR_LEFT:
    case ACTION_FAR_RIGHT:
        return sort_by_neighbour(pane, action == ACTION_FAR_LEFT ? -1 : 1);
    case ACTION_INVERT:
        if (table_pane_sort_column(pane))
            table_pane_sort(pane, table_pane_sort_column(pane)->name);
        return true;
    case ACTION_MORE:
        outline_unfold_beneath(outline, outline->cursor);
        return true;
    case ACTION_LESS:
        outline_fold_all(outline);
        return true;
    case ACTION_HOT_PATH:
        go_to_hottest(self);
        return true;
    case ACTION_MARK:
        if (pane->query) {
            outline_toggle_mark(outline, outline->cursor);
            outline_move(outline, 1);
        }
        return true;
    case ACTION_UNMARK:
        outline_unmark(outline);
        return true;
    default:
        return move(self, action_distance(action, pane->area.height - 1));
    }
}

/* A click chooses a row, and another one opens it. In a menu, the first does. */
static Action point(Pane *pane, Input input) {
    TablePane *self = (TablePane *)pane;
    Outline *outline = self->outline;
    if (!outline || input.key != INPUT_PRESS)
        return ACTION_NONE;
    SheetPlace place = sheet_place_at(self->sheet, input.x, input.y);
    if (place.column >= 0)
        table_pane_sort(pane, outline->table->columns[place.column].name);
    if (place.entry == NO_ENTRY)
        return ACTION_NONE;
    bool opens = pane->query ? place.entry == outline->cursor : !self->is_text;
    outline_go_to(outline, place.entry);
    if (place.on_fold)
        outline_fold(outline, place.entry, !outline->entries[place.entry].folded);
    return opens && !place.on_fold ? ACTION_OPEN : ACTION_NONE;
}

static bool search(Pane *pane, int direction) {
    TablePane *self = (TablePane *)pane;
    uint32_t found = self->outline
                         ? outline_search(self->outline, pane->scene->search->str, direction)
                         : NO_ENTRY;
    if (found == NO_ENTRY)
        return false;
    outline_go_to(self->outline, found);
    sheet_centre(self->sheet);
    return true;
}

static const Row *row(const Pane *pane, const Table **table) {
    const Outline *outline = outline_of(pane);
    if (!outline)
        return nullptr;
    *table = outline->entries[outline->cursor].section ?: outline->table;
    return outline->entries[outline->cursor].row;
}

static void clear(Pane *pane) {
    TablePane *self = (TablePane *)pane;
    sheet_free(self->sheet);
    outline_free(self->outline);
    g_free(self->order);
    g_free(self->sought_text);
}

static const PaneType table_type = {.load = load,
                                    .draw = draw,
                                    .draw_status = draw_status,
                                    .act = act,
                                    .point = point,
                                    .search = search,
                                    .row = row,
                                    .clear = clear};

Pane *table_pane_new(Scene *scene, Query *query) {
    return pane_new(sizeof(TablePane), &table_type, scene, query);
}

Pane *table_pane_of_findings(Scene *scene) {
    Pane *pane = table_pane_new(scene, query_new("findings"));
    as_table_pane(pane)->is_brief = true;
    return pane;
}

Pane *table_pane_fixed(Scene *scene, Table *table, size_t cursor) {
    TablePane *self = as_table_pane(table_pane_new(scene, nullptr));
    self->outline = outline_new(table, false);
    self->sheet = sheet_new(self->outline, true, 0);
    self->is_text = cursor == NO_CURSOR;
    outline_go_to(self->outline, self->is_text ? 0 : cursor);
    return &self->pane;
}

void table_pane_seek(Pane *pane, Target target) {
    TablePane *self = as_table_pane(pane);
    if (!self)
        return;
    self->seeks = true;
    self->sought = target;
    if (target.filter == FILTER_VARIABLE) {
        query_set(&self->sought_text, target.text);
        self->sought.text = self->sought_text;
    }
}

unsigned table_pane_row_count(const Pane *pane) {
    return outline_of(pane) ? outline_of(pane)->visible_count : 0;
}

bool table_pane_can_fold(const Pane *pane) {
    return outline_of(pane) && outline_has_children(outline_of(pane), outline_of(pane)->cursor);
}

bool table_pane_narrow_to_marks(const Pane *pane, Query *query) {
    const Outline *outline = outline_of(pane);
    bool narrowed = false;
    for (uint32_t i = 0; outline && outline->marked_count && i < outline->count; i++)
        /* A row beneath a cacheline stands only for its accesses to that line. */
        for (uint32_t at = outline->entries[i].marked ? i : NO_ENTRY; at != NO_ENTRY;
             at = pane->query->expand ? outline->entries[at].parent : NO_ENTRY)
            narrowed |= query_narrow(query, pane->profile, &outline->entries[at].row->target);
    return narrowed;
}
