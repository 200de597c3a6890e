/* The lists from which the user chooses views, orders, groupings, options and filters. */
#include "ui/tui/browser_state.h"

#include "analyzer/filters.h"

typedef struct {
    Table *table;
    size_t cursor;
} Menu;

static Menu menu_new(void) {
    static const Column columns[] = {{"present", "", 0}, {"label", "", 0}, {"help", "", 0}};
    Menu menu = {.table = table_new()};
    table_add_columns(menu.table, columns, G_N_ELEMENTS(columns));
    return menu;
}

/* The cursor starts on the entry that is `present`. */
static void menu_add(Menu *menu, uint64_t value, const char *label, const char *help,
                     bool present) {
    if (present)
        menu->cursor = menu->table->row_count;
    table_add_row(menu->table)->target.number = value;
    table_put(menu->table, cell_inked(cell_text(present ? "*" : " "), INK_ACCENT), cell_name(label),
              cell_inked(cell_source(help), INK_DIM));
}

static void menu_ask(Menu menu, Browser *browser, const char *title,
                     void (*choose)(Browser *browser, const Pane *pane)) {
    browser_ask(browser, title, table_pane_fixed(browser->scene, menu.table, menu.cursor), choose);
}

static uint64_t chosen(const Pane *menu) {
    return pane_target(menu).number;
}

static Pane *main_pane(const Browser *browser) {
    return page_main(browser_page(browser));
}

static void choose_tab(Browser *browser, const Pane *menu) {
    browser->tab = chosen(menu);
}

void ask_for_tab(Browser *browser) {
    Menu menu = menu_new();
    for (unsigned i = 0; i < browser->tabs->len; i++) {
        const Tab *tab = browser->tabs->pdata[i];
        menu_add(&menu, i, tab->title, tab->summary, i == browser->tab);
    }
    menu_ask(menu, browser, "View", choose_tab);
}

/* The help of an entry is the column's name. */
static void choose_order(Browser *browser, const Pane *menu) {
    const Table *table;
    const Row *row = pane_row(menu, &table);
    Cell name = table_cell(table, row, "help");
    table_pane_sort(main_pane(browser), cell_is_text(name) ? name.text : nullptr);
}

void ask_for_order(Browser *browser) {
    const Pane *pane = main_pane(browser);
    g_autoptr(GArray) columns = table_pane_sort_columns(pane);
    const Column *present = table_pane_sort_column(pane);
    if (!columns && !pane->query->sort) {
        browser_say(browser, "there is nothing to sort here");
        return;
    }
    Menu menu = menu_new();
    for (unsigned i = 0; columns && i < columns->len; i++) {
        const Column *column = &g_array_index(columns, Column, i);
        menu_add(&menu, 0, column_label(column), column->name,
                 present && !strcmp(column->name, present->name));
    }
    menu_add(&menu, 0, "The view's own order", nullptr, !present);
    menu_ask(menu, browser, "Sort by", choose_order);
}

static void choose_grouping(Browser *browser, const Pane *menu) {
    Query *query = main_pane(browser)->query;
    page_unmark(browser_page(browser));
    query_group_by(query, scene_view(query->view)->keys[chosen(menu)]);
}

void ask_for_grouping(Browser *browser) {
    const Query *query = main_pane(browser)->query;
    const char *const *keys = scene_view(query->view)->keys;
    if (!keys) {
        browser_say(browser, "this view has only one grouping");
        return;
    }
    Menu menu = menu_new();
    for (unsigned i = 0; keys[i]; i++)
        menu_add(&menu, i, keys[i], nullptr, query->by ? query_is_by(query, keys[i]) : i == 0);
    menu_ask(menu, browser, "Group by", choose_grouping);
}

/* The only option that takes a number is --min-threads, whose use is to find what two share. */
static void choose_option(Browser *browser, const Pane *menu) {
    Query *query = main_pane(browser)->query;
    const QueryOption *option = &query_options[chosen(menu)];
    if (query_option_is_set(query, option))
        G_STRUCT_MEMBER(unsigned, query, option->offset) = 0;
    else
        query_option_parse(query, option, "2", nullptr);
}

void ask_for_option(Browser *browser) {
    const Query *query = main_pane(browser)->query;
    unsigned options = scene_view(query->view)->options & SWITCHED_OPTIONS;
    if (!options) {
        browser_say(browser, "this view has no options");
        return;
    }
    Menu menu = menu_new();
    FOR_EACH_OPTION (option)
        if (option->only_with & options)
            menu_add(&menu, option - query_options,
                     table_printf(menu.table, "--%s%s", option->name, option->argument ? " 2" : ""),
                     option->help, query_option_is_set(query, option));
    menu.cursor = 0;
    menu_ask(menu, browser, "Switch on or off", choose_option);
}

static void choose_event(Browser *browser, const Pane *menu) {
    const Experiment *experiment = main_pane(browser)->profile->experiment;
    const char *name = experiment_text(experiment, experiment->events.at[chosen(menu)].name);
    query_set(&browser->scene->common->event, chosen(menu) == 1 ? nullptr : name);
}

void ask_for_event(Browser *browser) {
    const Experiment *experiment = main_pane(browser)->profile->experiment;
    const char *present = browser->scene->common->event;
    if (experiment->events.count < 2) {
        browser_say(browser, "the experiment has no events");
        return;
    }
    Menu menu = menu_new();
    for (Id event = 1; event < experiment->events.count; event++) {
        const char *name = experiment_text(experiment, experiment->events.at[event].name);
        menu_add(&menu, event, name, nullptr, present ? !strcmp(present, name) : event == 1);
    }
    menu_ask(menu, browser, "Rank by", choose_event);
}

void remove_filter(Browser *browser, FilterKind kind) {
    Pane *pane = main_pane(browser);
    query_drop_filter(browser->scene->common, kind);
    query_drop_filter(pane->query, kind);
    if (pane->linked && pane->linked->filters[kind])
        page_unmark(browser_page(browser));
}

static void filter_by(Browser *browser, const Pane *rows) {
    g_autoptr(Query) filters = query_new(nullptr);
    Target target = pane_target(rows);
    if (!table_pane_narrow_to_marks(rows, filters) &&
        !query_narrow(filters, rows->profile, &target)) {
        browser_say(browser, "there is nothing to filter by here");
        return;
    }
    for (FilterKind kind = 0; kind < FILTER_COUNT; kind++)
        if (filters->filters[kind])
            remove_filter(browser, kind);
    query_take_filters(browser->scene->common, filters);
}

void filter_by_rows(Browser *browser) {
    filter_by(browser, browser_pane(browser));
    page_unmark(browser_page(browser));
}

static const QueryOption *option_of(FilterKind kind) {
    const QueryOption *option = query_options;
    while (option->filter != kind)
        option++;
    return option;
}

/* A thread may have done nothing but wait, so its list is not one of hotspots. */
void ask_for_filter(Browser *browser, FilterKind kind) {
    const char *name = option_of(kind)->name;
    if (kind == FILTER_RANK && !profile_has_ranks(main_pane(browser)->profile)) {
        browser_say(browser, "the experiment was not collected under MPI");
        return;
    }
    Query *query = query_new(kind == FILTER_THREAD ? "threads" : "hotspots");
    query_set(&query->by, name);
    Pane *pane = table_pane_new(browser->scene, query);
    pane->ignored = kind;
    g_autofree char *title = g_strdup_printf("Filter by %s", name);
    browser_ask(browser, title, pane, filter_by);
}

static void remove_filters(Browser *browser, FilterKind only) {
    for (FilterKind kind = 0; kind < FILTER_COUNT; kind++)
        if (!only || kind == only)
            remove_filter(browser, kind);
}

static void choose_filter_to_remove(Browser *browser, const Pane *menu) {
    remove_filters(browser, chosen(menu));
}

void ask_to_remove_filters(Browser *browser) {
    g_autoptr(Query) query = pane_filtered_query(main_pane(browser));
    Menu menu = menu_new();
    menu_add(&menu, FILTER_NONE, "All filters", nullptr, false);
    FOR_EACH_OPTION (option)
        if (query->filters[option->filter]) {
            g_autofree char *values = g_strjoinv(", ", query->filters[option->filter]);
            menu_add(&menu, option->filter, option->name, values, false);
        }
    if (menu.table->row_count > 2) {
        menu_ask(menu, browser, "Remove", choose_filter_to_remove);
        return;
    }
    table_free(menu.table);
    remove_filters(browser, FILTER_NONE);
}
