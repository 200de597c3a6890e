#include "ui/tui/tabs.h"

/* The ten that come first have a digit. The registry's other views follow these. */
static const char *const first_views[] = {
    "hotspots", "tree",  "flame",   "loops",    "memory",   "sharing",
    "threads",  "waits", "regions", "timeline", "findings", nullptr,
};

Pane *view_pane_new(Scene *scene, const char *view) {
    if (!strcmp(view, "timeline"))
        return timeline_pane_new(scene);
    Query *query = query_new(view);
    query_group_by(query, nullptr);
    return table_pane_new(scene, query);
}

static Page *first_page(Scene *scene, const char *view, const char *title) {
    if (!strcmp(view, "flame"))
        return page_new(title, PAGE_SINGLE, flame_pane_new(scene), nullptr);
    Pane *pane = view_pane_new(scene, view);
    if (!strcmp(view, "hotspots"))
        return page_new(title, PAGE_HEADED, table_pane_of_findings(scene), pane);
    if (strcmp(view, "memory") != 0)
        return page_new(title, PAGE_SINGLE, pane, nullptr);
    query_group_by(pane->query, "cacheline");
    return page_new(title, PAGE_LINKED, view_pane_new(scene, "hotspots"), pane);
}

static void add_tab(GPtrArray *tabs, Scene *scene, const char *view) {
    bool is_flame = !strcmp(view, "flame");
    Tab *tab = g_new(Tab, 1);
    tab->title = g_strdup_printf("%c%s", g_ascii_toupper(view[0]), view + 1);
    tab->summary = is_flame ? "the call tree as a flame graph" : scene_view(view)->summary;
    tab->pages = g_ptr_array_new_with_free_func((GDestroyNotify)page_free);
    g_ptr_array_add(tab->pages, first_page(scene, view, tab->title));
    g_ptr_array_add(tabs, tab);
}

static void tab_free(void *data) {
    Tab *tab = data;
    g_ptr_array_unref(tab->pages);
    g_free(tab->title);
    g_free(tab);
}

GPtrArray *tabs_new(Scene *scene) {
    GPtrArray *tabs = g_ptr_array_new_with_free_func(tab_free);
    if (scene->old.profile)
        add_tab(tabs, scene, DIFF_VIEW);
    for (const char *const *view = first_views; *view; view++)
        add_tab(tabs, scene, *view);
    for (unsigned i = 0; view_at(i); i++)
        if (!view_at(i)->takes_function && !g_strv_contains(first_views, view_at(i)->name))
            add_tab(tabs, scene, view_at(i)->name);
    return tabs;
}
