#include "analyzer/view.h"

#include "analyzer/suggest.h"
#include "common/error.h"

#include <inttypes.h>
#include <string.h>

#include "analyzer/run_facts.h"

extern const View summary_view, findings_view, hotspots_view, tree_view, bottom_up_view,
    callers_view, loops_view, annotate_view, calls_view, memory_view, sharing_view, threads_view,
    waits_view, regions_view, timeline_view;

enum { DEFAULT_WIDTH = 120 };

const View *view_at(unsigned index) {
    static const View *const views[] = {
        &summary_view, &findings_view, &hotspots_view, &tree_view,    &bottom_up_view,
        &callers_view, &loops_view,    &annotate_view, &calls_view,   &memory_view,
        &sharing_view, &threads_view,  &waits_view,    &regions_view, &timeline_view,
    };
    return index < G_N_ELEMENTS(views) ? views[index] : nullptr;
}

const View *view_find(const char *name, GError **error) {
    if (!name)
        return view_at(0);
    Suggestion suggestion = {.typed = name};
    for (unsigned i = 0; view_at(i); i++) {
        if (!strcmp(view_at(i)->name, name))
            return view_at(i);
        suggestion_consider(&suggestion, view_at(i)->name);
    }
    g_autofree char *hint = suggestion_text(&suggestion);
    (void)usage_failure(error, "there is no view '%s'%s", name,
                        *hint ? hint : "; `ptu report --help` lists them");
    return nullptr;
}

/* ": try `hotspots` or `memory`", for the views that take --by or one of the ViewOption bits. */
static char *name_views_with(unsigned option) {
    GString *names = g_string_new(nullptr);
    for (unsigned i = 0; view_at(i); i++)
        if (option ? view_at(i)->options & option : view_at(i)->keys != nullptr)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "; it is for ",
                                   view_at(i)->name);
    return g_string_free(names, false);
}

static bool refuse_option(const View *view, const char *name, unsigned option, GError **error) {
    g_autofree char *others = name_views_with(option);
    return usage_failure(error, "the %s view does not take --%s%s", view->name, name, others);
}

bool query_check(const Query *query, GError **error) {
    const View *view = view_find(query->view, error);
    if (!view)
        return false;
    if (view->takes_function && !query->function)
        return usage_failure(error, "name a function: ptu report %s FUNCTION", view->name);
    if (!view->takes_function && query->function)
        return usage_failure(error, "the %s view takes no function; --function %s narrows it",
                             view->name, query->function);
    FOR_EACH_OPTION (option)
        if (option->only_with & ~view->options && query_option_is_set(query, option))
            return refuse_option(view, option->name, option->only_with, error);
    if (query->by && !view->keys)
        return refuse_option(view, "by", 0, error);
    return !query->by || find_choice("--by", query->by, view->keys, error) >= 0;
}

size_t query_top(const Query *query, size_t default_top) {
    if (query->top != TOP_DEFAULT)
        return query->top;
    return query->for_people && default_top ? default_top : TOP_ALL;
}

bool query_order_table(const Query *query, Table *table, GError **error) {
    /* The view's own order settles ties in the user's. */
    if (table->sort && !table_sort(table, table->sort, error))
        return false;
    if (query->sort && !table_sort(table, query->sort, error))
        return false;
    table_keep_top(table, query_top(query, table->default_top));
    return true;
}

Table *query_run_selected(const Selection *selection, const Query *query, GError **error) {
    if (!query_check(query, error))
        return nullptr;
    const View *view = view_find(query->view, nullptr);
    Query complete = *query;
    complete.view = (char *)view->name;
    complete.by = query->by || !view->keys ? query->by : (char *)view->keys[0];
    complete.width = query->width ? query->width : DEFAULT_WIDTH;
    complete.event = selection->query->event;
    memcpy(complete.filters, selection->query->filters, sizeof complete.filters);
    Selection asked = *selection;
    asked.query = &complete;

    g_autoptr(Table) table = view->build(&asked, error);
    if (!table || !query_order_table(query, table, error))
        return nullptr;
    table->view = view->name;
    note_missing_data(table, selection->experiment, "");
    return g_steal_pointer(&table);
}

Table *query_run(const Profile *profile, const Query *query, GError **error) {
    g_autoptr(Selection) selection =
        query_check(query, error) ? selection_new(profile, query, error) : nullptr;
    Table *table = selection ? query_run_selected(selection, query, error) : nullptr;
    if (table && query_has_filters(query)) {
        g_autofree char *filters = query_filters_text(query);
        table_note(table, "%s keeps %" PRIu64 " of %" PRIu64 " samples.", filters,
                   selection->total->samples, selection->unfiltered->samples);
    }
    return table;
}
