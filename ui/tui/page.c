#include "ui/tui/page.h"

enum { SIDE_BY_SIDE_WIDTH = 200, FEWEST_FINDINGS = 3 };

Page *page_new(const char *title, PageKind kind, Pane *first, Pane *second) {
    Page *page = g_new(Page, 1);
    *page = (Page){g_strdup(title), kind, {first, second}, second != nullptr};
    return page;
}

void page_free(Page *page) {
    pane_free(page->panes[0]);
    pane_free(page->panes[1]);
    g_free(page->title);
    g_free(page);
}

static void draw_captioned(Page *page, int index, Area area, const char *caption, bool focused) {
    Area line = area_line(area, 0);
    area_fill(line, PEN(INK_DIM), area_symbol(area, "─", "-"));
    g_autofree char *text = g_strdup_printf(" %s ", caption);
    area_fit(line, 1, page->focus == index ? PEN(INK_ACCENT, .flags = PEN_BOLD) : PEN(INK_DIM),
             text);
    pane_draw(page->panes[index], area_part(area, 0, 1, area.width, area.height - 1),
              focused && page->focus == index);
}

static void draw_headed(Page *page, Area area, bool focused) {
    pane_refresh(page->panes[0], area);
    int count = table_pane_row_count(page->panes[0]);
    int shown = MIN(MIN(count, MAX(area.height / 6, FEWEST_FINDINGS)), area.height / 3);
    if (!shown) {
        page->focus = 1;
        page->panes[0]->area = (Area){};
        pane_draw(page->panes[1], area, focused);
        return;
    }
    g_autofree char *caption =
        shown < count ? g_strdup_printf("Findings: %d of %d", shown, count) : g_strdup("Findings");
    draw_captioned(page, 0, area_part(area, 0, 0, area.width, shown + 1), caption, focused);
    draw_captioned(page, 1, area_part(area, 0, shown + 1, area.width, area.height), page->title,
                   focused);
}

static void draw_linked(Page *page, Area area, bool focused) {
    static const char *const captions[2][2] = {
        {"Code", "Code that touches the marked data"},
        {"Data", "Data that the marked code touches"},
    };
    int width = area.width * 2 / 5, height = area.height * 2 / 5;
    bool is_wide = area.width >= SIDE_BY_SIDE_WIDTH;
    Area parts[] = {
        area_part(area, 0, 0, is_wide ? width : area.width, is_wide ? area.height : height),
        area_part(area, is_wide ? width + 2 : 0, is_wide ? 0 : height, area.width, area.height),
    };
    for (int i = 0; i < 2; i++)
        draw_captioned(page, i, parts[i], captions[i][page->panes[i]->linked != nullptr], focused);
}

void page_draw(Page *page, Area area, bool focused) {
    if (page->kind == PAGE_HEADED)
        draw_headed(page, area, focused);
    else if (page->kind == PAGE_LINKED)
        draw_linked(page, area, focused);
    else
        pane_draw(page->panes[0], area, focused);
}

/* Marks filter one way at a time: else the other pane's could hide the row that holds a mark. */
static void link_panes(Page *page) {
    Pane *marked = page_focus(page), *other = page->panes[!page->focus];
    g_autoptr(Query) filters = query_new(nullptr);
    g_clear_pointer(&other->linked, query_free);
    if (!table_pane_narrow_to_marks(marked, filters))
        return;
    other->type->act(other, ACTION_UNMARK);
    other->linked = g_steal_pointer(&filters);
    g_clear_pointer(&marked->linked, query_free);
}

void page_unmark(Page *page) {
    for (int i = 0; i < 2 && page->panes[i]; i++) {
        page->panes[i]->type->act(page->panes[i], ACTION_UNMARK);
        g_clear_pointer(&page->panes[i]->linked, query_free);
    }
}

bool page_act(Page *page, Action action) {
    Pane *pane = page_focus(page);
    if (action == ACTION_UNMARK) {
        page_unmark(page);
        return true;
    }
    bool done = pane->type->act(pane, action);
    if (page->kind == PAGE_LINKED && action == ACTION_MARK)
        link_panes(page);
    bool steps_over =
        page->kind == PAGE_HEADED && action == (page->focus ? ACTION_UP : ACTION_DOWN);
    if (done || page->kind == PAGE_SINGLE || (action != ACTION_OTHER_PANE && !steps_over))
        return done;
    page->focus = !page->focus;
    return true;
}

void page_focus_at(Page *page, int x, int y) {
    for (int i = 0; i < 2 && page->panes[i]; i++)
        if (area_contains(page->panes[i]->area, x, y))
            page->focus = i;
}
