/* The `tree` view as a flame graph that hangs from the top, with a line for each depth. */
#include "analyzer/cell_format.h"
#include "ui/tui/outline.h"
#include "ui/tui/pane.h"

#include <math.h>

typedef struct {
    uint32_t entry;
    int depth, x, width;
} Box;

typedef struct {
    Pane pane;
    Outline *outline;
    int zoom;      /* how many frames, from the root towards the cursor, take the whole width */
    int top;       /* the depth on the first line */
    GArray *boxes; /* as last drawn: the frames that are a column wide at least, depth first */
} FlamePane;

#define FOR_EACH_BOX(box, flame)                                                          \
    for (const Box *box = (Box *)(flame)->boxes->data, *end_ = box + (flame)->boxes->len; \
         box < end_; box++)

static int depth_of(const FlamePane *flame, uint32_t entry) {
    return flame->outline->entries[entry].row->depth;
}

static const char *name_of(const FlamePane *flame, uint32_t entry) {
    Cell cell = table_cell(flame->outline->table, flame->outline->entries[entry].row, "function");
    return cell_is_text(cell) ? cell.text : "";
}

static bool has_frames(const FlamePane *flame) {
    return flame->outline && flame->outline->count;
}

static bool load(Pane *pane, const Query *query, GError **error) {
    FlamePane *flame = (FlamePane *)pane;
    g_autoptr(Outline) old = g_steal_pointer(&flame->outline);
    Table *table = scene_run(pane->scene, query, error);
    if (table)
        flame->outline = outline_new(table, true);
    if (table && old)
        outline_inherit(flame->outline, old);
    return table != nullptr;
}

/* Adds the entries from `first` to `end`, which are whole subtrees, so that they fill the width. */
static void add_boxes(FlamePane *flame, uint32_t first, uint32_t end, int width) {
    const Outline *outline = flame->outline;
    double whole = 0;
    for (uint32_t i = first; i < end; i = outline->entries[i].end)
        whole += outline_heat(outline, i);
    g_autoptr(GArray) free_from = g_array_new(false, true, sizeof(double)); /* by depth */
    for (uint32_t i = first; i < end;) {
        int depth = depth_of(flame, i);
        g_array_set_size(free_from, depth + 2);
        double *from = &g_array_index(free_from, double, depth);
        from[1] = from[0];
        from[0] += whole > 0 ? outline_heat(outline, i) / whole * width : i == first ? width : 0;
        int left = lround(fmin(from[1], width)), right = lround(fmin(from[0], width));
        if (right > left)
            g_array_append_val(flame->boxes, ((Box){i, depth, left, right - left}));
        i = right > left ? i + 1 : outline->entries[i].end;
    }
}

static const Box *cursor_box(const FlamePane *flame) {
    FOR_EACH_BOX (box, flame)
        if (box->entry == flame->outline->cursor)
            return box;
    return nullptr;
}

static void lay_out(FlamePane *flame, int width) {
    const Outline *outline = flame->outline;
    g_array_set_size(flame->boxes, 0);
    if (!flame->zoom) {
        add_boxes(flame, 0, outline->count, width);
        return;
    }
    uint32_t root = outline->cursor;
    while (depth_of(flame, root) >= flame->zoom)
        root = outline->entries[root].parent;
    for (uint32_t up = root; (up = outline->entries[up].parent) != NO_ENTRY;)
        g_array_append_val(flame->boxes, ((Box){up, depth_of(flame, up), 0, width}));
    add_boxes(flame, root, outline->entries[root].end, width);
}

static void draw_box(const FlamePane *flame, const Box *box, Area area) {
    const char *name = name_of(flame, box->entry), *typed = flame->pane.scene->search->str;
    /* While there is a search, only its matches are filled. */
    bool matches = *typed && typed_matches(typed, name);
    bool is_filled = *typed ? matches : box->depth + 1 >= flame->zoom;
    Pen pen = is_filled ? PEN(INK_PLAIN, .fill = 1 + g_str_hash(name) % FILL_COUNT) : PEN(INK_DIM);
    pen.flags = matches ? PEN_BOLD | PEN_UNDERLINE : 0;
    area_fill(area, pen, is_filled && area.canvas->colour ? " " : area_symbol(area, "·", "."));
    area_text(area, 0, pen, area_symbol(area, "▏", "|"));
    if (area.width > 3)
        area_text(area, area_name(area, 1, pen, name), pen, " ");
    if (box->entry == flame->outline->cursor)
        area_emphasize(area, PEN_REVERSE | PEN_BOLD);
}

static void draw(Pane *pane, Area area, bool) {
    FlamePane *flame = (FlamePane *)pane;
    if (!has_frames(flame)) {
        area_paragraph(area, 1, INK_PLAIN, flame->outline->table->empty ?: "No samples.");
        return;
    }
    int depth = depth_of(flame, flame->outline->cursor);
    flame->zoom = MIN(flame->zoom, depth + 1);
    lay_out(flame, area.width);
    if (!cursor_box(flame)) {
        flame->zoom = depth + 1;
        lay_out(flame, area.width);
    }
    /* A few callees stay in sight beneath the cursor. */
    int lowest = MAX(depth + 1 - area.height * 2 / 3, 0);
    flame->top = MIN(MAX(flame->top, lowest), depth);
    FOR_EACH_BOX (box, flame)
        if (box->depth >= flame->top && box->depth < flame->top + area.height)
            draw_box(flame, box, area_part(area, box->x, box->depth - flame->top, box->width, 1));
}

static const Row *row(const Pane *pane, const Table **table) {
    const FlamePane *flame = (const FlamePane *)pane;
    *table = flame->outline ? flame->outline->table : nullptr;
    return has_frames(flame) ? flame->outline->entries[flame->outline->cursor].row : nullptr;
}

static void draw_status(const Pane *pane, Area line) {
    const FlamePane *flame = (const FlamePane *)pane;
    const Table *table;
    const Row *frame = row(pane, &table);
    if (!frame)
        return;
    int x = area_printf(line, 1, PLAIN_PEN, "Total %s %s  Self %s  ",
                        FORMATTED(table_cell(table, frame, "total_seconds")),
                        FORMATTED(table_cell(table, frame, "total_percent")),
                        FORMATTED(table_cell(table, frame, "self_percent")));
    area_name(line, x, PEN(INK_STRONG), name_of(flame, flame->outline->cursor));
}

static uint32_t neighbour(const FlamePane *flame, int direction) {
    const Box *here = cursor_box(flame), *nearest = nullptr;
    FOR_EACH_BOX (box, flame)
        if (here && box->depth == here->depth && (box->x - here->x) * direction > 0 &&
            (!nearest || (box->x - nearest->x) * direction < 0))
            nearest = box;
    return nearest ? nearest->entry : NO_ENTRY;
}

static void move_vertically(Outline *outline, int distance) {
    uint32_t entry = outline->cursor;
    for (int left = ABS(distance); left > 0; left--) {
        uint32_t next =
            distance < 0 ? outline->entries[entry].parent : outline_hottest_child(outline, entry);
        if (next == NO_ENTRY)
            break;
        entry = next;
    }
    outline_go_to(outline, entry);
}

static bool set_zoom(FlamePane *flame, int zoom) {
    bool changes = zoom != flame->zoom;
    flame->zoom = zoom;
    return changes;
}

/* Frames that fill the width anyway are passed over, so that each step out shows more. */
static int wider_zoom(const FlamePane *flame) {
    const Outline *outline = flame->outline;
    for (uint32_t entry = outline->cursor, up; (up = outline->entries[entry].parent) != NO_ENTRY;
         entry = up)
        if (depth_of(flame, entry) < flame->zoom &&
            outline_heat(outline, up) > outline_heat(outline, entry) * 1.05)
            return depth_of(flame, up) + 1;
    return 0;
}

static bool act(Pane *pane, Action action) {
    FlamePane *flame = (FlamePane *)pane;
    Outline *outline = flame->outline;
    if (!has_frames(flame))
        return false;
    switch (action) {
    case ACTION_LEFT:
    case ACTION_RIGHT:
        outline_go_to(outline, neighbour(flame, action == ACTION_LEFT ? -1 : 1));
        return true;
    case ACTION_HOT_PATH:
        outline_go_to(outline, outline_hot_path_end(outline, outline->cursor));
        return true;
    case ACTION_OPEN: /* a second Enter is left to drill down */
    case ACTION_MORE:
        g_string_truncate(pane->scene->search, 0);
        return set_zoom(flame, depth_of(flame, outline->cursor) + 1);
    case ACTION_LESS:
        return set_zoom(flame, wider_zoom(flame));
    case ACTION_BACK:
        return set_zoom(flame, 0);
    default:
        move_vertically(outline, action_distance(action, pane->area.height));
        return action_distance(action, 0) != 0;
    }
}

static Action point(Pane *pane, Input input) {
    FlamePane *flame = (FlamePane *)pane;
    if (input.key != INPUT_PRESS || !has_frames(flame))
        return ACTION_NONE;
    FOR_EACH_BOX (box, flame) {
        if (box->depth != flame->top + input.y || input.x < box->x ||
            input.x >= box->x + box->width)
            continue;
        if (box->entry == flame->outline->cursor)
            return ACTION_OPEN;
        outline_go_to(flame->outline, box->entry);
    }
    return ACTION_NONE;
}

static bool search(Pane *pane, int direction) {
    FlamePane *flame = (FlamePane *)pane;
    uint32_t found = has_frames(flame)
                         ? outline_search(flame->outline, pane->scene->search->str, direction)
                         : NO_ENTRY;
    if (found == NO_ENTRY)
        return false;
    outline_go_to(flame->outline, found);
    flame->zoom = 0;
    return true;
}

static void clear(Pane *pane) {
    outline_free(((FlamePane *)pane)->outline);
    g_array_unref(((FlamePane *)pane)->boxes);
}

Pane *flame_pane_new(Scene *scene) {
    static const Hint hints[] = {
        {ACTION_OPEN, "Zoom"},     {ACTION_LESS, "Out"},        {ACTION_HOT_PATH, "Hot path"},
        {ACTION_SEARCH, "Search"}, {ACTION_CALLERS, "Callers"}, {ACTION_SOURCE, "Source"},
        {ACTION_FILTER, "Filter"}, {ACTION_THREAD, "Thread"},   {}};
    static const PaneType type = {.load = load,
                                  .draw = draw,
                                  .draw_status = draw_status,
                                  .act = act,
                                  .point = point,
                                  .search = search,
                                  .row = row,
                                  .clear = clear,
                                  .hints = hints};
    FlamePane *flame = pane_new(sizeof *flame, &type, scene, query_new("tree"));
    flame->boxes = g_array_sized_new(false, false, sizeof(Box), 1);
    return &flame->pane;
}
