/* Draws the screen: the tabs, the trail and the filters, the page, the status and the key bar. */
#include "analyzer/cell_format.h"
#include "ui/tui/browser_state.h"

enum { MOST_HINTS = 20, HINT_GAP = 2, NUMBERED_TABS = 10, MOST_FILTER_LINES = 3 };

static void add_button(Browser *browser, Area line, int from, int to, Action action, unsigned tab) {
    Button button = {area_part(line, from, 0, to - from, 1), action, tab};
    g_array_append_val(browser->buttons, button);
}

/* Gives the position after the tab. */
static int draw_tab(Browser *browser, Area line, int x, unsigned index) {
    unsigned number = index + !browser->scene->old.profile;
    int start = x++;
    if (number >= 1 && number <= NUMBERED_TABS)
        x = area_printf(line, x, PEN(INK_DIM), "%u:", number % NUMBERED_TABS);
    x = area_text(line, x, PLAIN_PEN, ((const Tab *)browser->tabs->pdata[index])->title);
    if (index == browser->tab)
        area_emphasize(area_part(line, start, 0, x + 1 - start, 1), PEN_REVERSE | PEN_BOLD);
    add_button(browser, line, start, x, ACTION_NONE, index);
    return x;
}

/* The tab after the last that fits, if they start at `first`. */
static unsigned end_of_tabs(Browser *browser, Area line, unsigned first) {
    Area nowhere = area_part(line, 0, 0, 0, 0);
    unsigned end = first;
    for (int x = first > 0; end < browser->tabs->len; end++)
        if ((x = draw_tab(browser, nowhere, x, end)) > line.width - 2 && end > first)
            break;
    return end;
}

static void draw_tabs(Browser *browser, Area line) {
    unsigned first = MIN(browser->first_tab, browser->tab);
    while (end_of_tabs(browser, line, first) <= browser->tab)
        first++;
    while (first > 0 && end_of_tabs(browser, line, first - 1) == browser->tabs->len)
        first--;
    browser->first_tab = first;
    unsigned end = end_of_tabs(browser, line, first);
    int x = first ? area_text(line, 0, PEN(INK_ACCENT), area_symbol(line, "‹", "<")) : 0;
    add_button(browser, line, 0, x, ACTION_CHOOSE_TAB, 0);
    for (unsigned i = first; i < end; i++)
        x = draw_tab(browser, line, x, i);
    if (end < browser->tabs->len) {
        area_text_right(line, PEN(INK_ACCENT), area_symbol(line, "›", ">"));
        add_button(browser, line, x, line.width, ACTION_CHOOSE_TAB, 0);
    }
}

static char *describe_subject(const Scene *scene, const Query *query) {
    const Subject *subject = scene_subject(scene, query);
    const char *name = path_last_part(subject->files[0]);
    if (!strcmp(query->view, DIFF_VIEW))
        return g_strdup_printf(" %s -> %s ", path_last_part(scene->old.files[0]), name);
    const char *role = !scene->old.profile ? "" : scene->shows_old ? " old:" : " new:";
    return g_strdup_printf("%s %s%s ", role, name, subject->files[1] ? " and more" : "");
}

/* The titles of the pages from `first` on, and how the last is grouped and ranked. */
static GString *describe_trail(const Browser *browser, Area line, unsigned first) {
    const GPtrArray *pages = browser_tab(browser)->pages;
    const Query *query = page_main(browser_page(browser))->query;
    GString *trail = g_string_new(first ? area_symbol(line, "…", "...") : "");
    for (unsigned i = first; i < pages->len; i++)
        g_string_append_printf(trail, "%s%s", i ? area_symbol(line, " › ", " > ") : "",
                               ((const Page *)pages->pdata[i])->title);
    if (query->by)
        g_string_append_printf(trail, " by %s", query->by);
    if (browser->scene->common->event)
        g_string_append_printf(trail, ", ranked by %s", browser->scene->common->event);
    return trail;
}

static void draw_trail(const Browser *browser, Area line) {
    const Query *query = page_main(browser_page(browser))->query;
    g_autofree char *subject = describe_subject(browser->scene, query);
    if ((int)strlen(subject) < line.width * 2 / 3)
        line = area_text_right(line, PEN(INK_DIM), subject);
    unsigned last = browser_tab(browser)->pages->len - 1;
    for (unsigned first = last - MIN(last, (unsigned)line.width / 8);; first++) {
        g_autoptr(GString) trail = describe_trail(browser, line, first);
        if (first == last ||
            area_text(area_part(line, 0, 0, 0, 0), 1, PLAIN_PEN, trail->str) <= line.width) {
            area_fit(line, 1, PEN(INK_STRONG), trail->str);
            return;
        }
    }
}

/* Gives the number of lines that the filters took. */
static int draw_filters(Browser *browser, Area area) {
    Pane *pane = page_main(browser_page(browser));
    g_autoptr(Query) query = pane_filtered_query(pane);
    /* The captions of linked panes tell of their marks, and the screen must not jump for them. */
    for (FilterKind kind = 0; pane->linked && kind < FILTER_COUNT; kind++)
        if (pane->linked->filters[kind])
            query_drop_filter(query, kind);
    if (!query_has_filters(query))
        return 0;
    g_autofree char *filters = query_filters_text(query);
    const Selection *selection = scene_select(browser->scene, query, nullptr);
    g_autofree char *text =
        !selection ? g_strdup(filters)
                   : g_strdup_printf("%s keeps %s of %s samples", filters,
                                     FORMATTED(cell_count(selection->total->samples)),
                                     FORMATTED(cell_count(selection->unfiltered->samples)));
    area = area_part(area, 0, 0, area.width, MOST_FILTER_LINES);
    int lines = area_paragraph(area, 0, INK_WARNING, text);
    if (lines > area.height)
        area_text_right(area_line(area, area.height - 1), PEN(INK_STRONG), " (x lists all)");
    area_emphasize(area_part(area, 0, 0, area.width, lines), PEN_BOLD);
    return MIN(lines, area.height);
}

static void draw_dialog(const Dialog *dialog, Area body) {
    pane_refresh(dialog->pane, body);
    /* One that answers a query has titles, and may have notes. */
    int wanted = table_pane_row_count(dialog->pane) + (dialog->pane->query ? 4 : 1);
    int height = MIN(wanted, body.height);
    Area area = area_part(body, 0, body.height - height, body.width, height);
    area_fill(area, PLAIN_PEN, " ");
    area_fill(area_line(area, 0), PEN(INK_ACCENT), area_symbol(area, "━", "="));
    area_printf(area, 1, PEN(INK_ACCENT, .flags = PEN_BOLD), " %s ", dialog->title);
    pane_draw(dialog->pane, area_part(area, 0, 1, area.width, height - 1), true);
}

static void draw_status(const Browser *browser, Area line) {
    const Pane *pane = browser_pane(browser);
    if (browser->is_searching) {
        int x = area_printf(line, 1, PLAIN_PEN, "/%s", browser->scene->search->str);
        area_text(line, x, PEN(INK_PLAIN, .flags = PEN_REVERSE), " ");
        if (browser->message)
            area_text(line, x + 2, PEN(INK_WARNING), "no match");
    } else if (browser->message) {
        area_fit(line, 1, PEN(INK_WARNING, .flags = PEN_BOLD), browser->message);
    } else if (pane->query) {
        pane->type->draw_status(pane, line);
    }
}

static const char *label_of_enter(const Pane *pane) {
    switch (drill_next(pane)) {
    case ACTION_CALLERS:
        return "Callers";
    case ACTION_SOURCE:
        return "Source";
    case ACTION_ASSEMBLY:
        return "Assembly";
    case ACTION_OPEN:
        return pane_target(pane).view ? "Evidence" : "Hotspots";
    default:
        return nullptr;
    }
}

/* What matters most comes first, since the bar may be too short. Hints without a label go. */
static void list_table_hints(const Browser *browser, Hint *hints) {
    const Page *page = browser_page(browser);
    const Pane *pane = page_focus(page);
    const View *view = scene_view(page_main(page)->query->view);
    const Table *table;
    const Row *row = pane_row(pane, &table);
    bool is_finding = !strcmp(pane->query->view, "findings");
    bool is_annotated = !strcmp(view->name, "annotate");
    bool has_other = page->panes[1] && page->panes[!page->focus]->area.height;
    const char *other = page->kind == PAGE_LINKED ? (page->focus ? "Code" : "Data")
                        : page->focus             ? "Findings"
                                                  : "Hotspots";
    const Hint all[MOST_HINTS] = {
        {ACTION_OPEN, label_of_enter(pane)},
        {ACTION_DETAILS, is_finding && row ? "Advice" : nullptr},
        {ACTION_OTHER_PANE, has_other ? other : nullptr},
        {ACTION_MARK, page->kind == PAGE_LINKED ? "Mark" : nullptr},
        {ACTION_HOT_PATH, is_annotated               ? "Hottest"
                          : table && table->prune_by ? "Hot path"
                                                     : nullptr},
        {ACTION_RIGHT, table_pane_can_fold(pane) ? "Unfold" : nullptr},
        {ACTION_EDIT, is_annotated ? "Edit" : nullptr},
        {ACTION_GROUP, view->keys ? "Group" : nullptr},
        {ACTION_SORT, row ? "Sort" : nullptr},
        {ACTION_SEARCH, row ? "Search" : nullptr},
        {ACTION_THREAD, "Thread"},
        {ACTION_MARK, row && page->kind != PAGE_LINKED ? "Mark" : nullptr},
        {ACTION_FILTER, row ? "Filter" : nullptr},
        {ACTION_OPTIONS, view->options & SWITCHED_OPTIONS ? "Options" : nullptr},
        {ACTION_DETAILS, is_finding ? nullptr : "Details"},
        {ACTION_COMMAND, "Command"},
    };
    memcpy(hints, all, sizeof all);
}

static int draw_hint(Browser *browser, Area line, int x, Hint hint) {
    if (!hint.label)
        return x;
    const char *keys = bindings[hint.action].label;
    int length = strcspn(keys, " "), end = x + length + 1 + strlen(hint.label);
    if (end > line.width)
        return G_MAXINT16;
    area_printf(line, x, PEN(INK_ACCENT, .flags = PEN_BOLD), "%.*s", length, keys);
    area_text(line, x + length + 1, PLAIN_PEN, hint.label);
    add_button(browser, line, x, end, hint.action, 0);
    return end + HINT_GAP;
}

static void draw_hints(Browser *browser, Area line, int x, const Hint *hints) {
    for (; hints->action; hints++)
        x = draw_hint(browser, line, x, *hints);
}

static void draw_dialog_keys(Browser *browser, Area line) {
    const Dialog *dialog = &browser->dialog;
    bool picks = dialog->pane->ignored;
    bool scrolls = (int)table_pane_row_count(dialog->pane) > dialog->pane->area.height;
    draw_hints(browser, line, 1,
               (Hint[]){{ACTION_OPEN, dialog->choose ? "Choose" : nullptr},
                        {ACTION_MARK, picks ? "Mark several" : nullptr},
                        {ACTION_UNFILTER, picks ? "All" : nullptr},
                        {ACTION_PAGE_DOWN, scrolls ? "More" : nullptr},
                        {ACTION_SEARCH, scrolls ? "Search" : nullptr},
                        {ACTION_BACK, "Close"},
                        {}});
}

static void draw_key_bar(Browser *browser, Area line, bool is_filtered) {
    if (browser->is_searching) {
        area_text(line, 1, PEN(INK_DIM), "Up and Down go to other matches; Enter keeps, Esc drops");
        return;
    }
    if (browser->dialog.pane) {
        draw_dialog_keys(browser, line);
        return;
    }
    bool is_deep = browser_tab(browser)->pages->len > 1;
    int room = line.width - (int)strlen("? Help  Esc Back ") + (is_deep ? 0 : 2);
    draw_hints(browser, line, MAX(room, 0),
               (Hint[]){{ACTION_HELP, "Help"},
                        is_deep ? (Hint){ACTION_BACK, "Back"} : (Hint){ACTION_CLOSE, "Quit"},
                        {}});
    line = area_part(line, 0, 0, room - HINT_GAP, 1);
    int x =
        draw_hint(browser, line, 1, (Hint){ACTION_UNFILTER, is_filtered ? "Unfilter" : nullptr});
    Hint hints[MOST_HINTS];
    list_table_hints(browser, hints);
    draw_hints(browser, line, x, browser_pane(browser)->type->hints ?: hints);
}

void browser_draw(Browser *browser, Canvas *canvas) {
    Area screen = canvas_area(canvas);
    browser->width = screen.width;
    browser->unicode = canvas->unicode;
    g_array_set_size(browser->buttons, 0);
    draw_tabs(browser, area_line(screen, 0));
    draw_trail(browser, area_line(screen, 1));
    Area body = area_part(screen, 0, 2, screen.width, screen.height - 4);
    int filter_lines = draw_filters(browser, body);
    body = area_part(body, 0, filter_lines, body.width, body.height);
    page_draw(browser_page(browser), body, !browser->dialog.pane);
    if (browser->dialog.pane)
        draw_dialog(&browser->dialog, body);
    draw_status(browser, area_line(screen, MAX(screen.height - 2, 2)));
    draw_key_bar(browser, area_line(screen, MAX(screen.height - 1, 3)), filter_lines > 0);
}
