/* Where a row leads: to the page that tells more of its target, or to the editor. */
#include "analyzer/code/source_text.h"
#include "analyzer/filters.h"
#include "analyzer/function_names.h"
#include "common/name_parts.h"
#include "ui/tui/browser_state.h"

static bool shows_view(const Pane *pane, const char *view) {
    return !strcmp(pane->query->view, view);
}

/* A function's row has the line where it starts, but is not about that line. */
static bool is_about_line(const Pane *pane, Target target) {
    const Function *function = &pane->profile->experiment->functions.at[target.function];
    const Table *table;
    pane_row(pane, &table);
    int column = table ? table_find_column(table, "line") : -1;
    return target.line && (target.line != function->line || target.file != function->file ||
                           (column >= 0 && !(table->columns[column].flags & COLUMN_DATA_ONLY)));
}

static bool is_subject_of_callers(const Pane *pane) {
    const Table *table;
    const Row *row = pane_row(pane, &table);
    Cell relation = row ? table_cell(table, row, "relation") : cell_null();
    return cell_is_text(relation) && !strcmp(relation.text, "self");
}

Action drill_next(const Pane *pane) {
    Target target = pane_target(pane);
    if (shows_view(pane, "annotate"))
        return pane->query->assembly ? ACTION_NONE : ACTION_ASSEMBLY;
    if (target.view || target.filter)
        return ACTION_OPEN;
    if (!target.function)
        return ACTION_NONE;
    if (query_is_by(pane->query, "address") || query_is_by(pane->query, "block"))
        return ACTION_ASSEMBLY;
    return is_about_line(pane, target) || is_subject_of_callers(pane) ? ACTION_SOURCE
                                                                      : ACTION_CALLERS;
}

/* Takes the pane, which keeps the filters that led to the one before it. */
static void push(Browser *browser, const Pane *from, Pane *pane, const char *title) {
    g_autoptr(Query) filters = query_copy(from->query);
    if (from->linked)
        query_take_filters(filters, from->linked);
    query_take_filters(filters, pane->query);
    query_take_filters(pane->query, filters);
    browser->scene->shows_old = from->profile == browser->scene->old.profile;
    g_ptr_array_add(browser_tab(browser)->pages, page_new(title, PAGE_SINGLE, pane, nullptr));
}

static void open_function(Browser *browser, const Pane *from, Action action) {
    Target target = pane_target(from);
    /* The lines of inlined code stay with the function that is annotated. */
    bool stays = from->query->function &&
                 (!target.function || (shows_view(from, "annotate") && action != ACTION_CALLERS));
    if (!stays && !target.function) {
        browser_say(browser, "this is not in a known function");
        return;
    }
    g_autoptr(Query) query = query_new(action == ACTION_CALLERS ? "callers" : "annotate");
    query->assembly = action == ACTION_ASSEMBLY;
    query->function =
        stays ? g_strdup(from->query->function) : function_pattern(from->profile, target.function);
    bool is_same = !g_strcmp0(query->function, from->query->function);
    if (is_same && shows_view(from, query->view) && query->assembly == from->query->assembly)
        return;

    const char *what = action == ACTION_CALLERS ? "callers"
                       : query->assembly        ? "assembly"
                                                : "source";
    g_autofree char *name = name_bare(query->function);
    g_autofree char *title = is_same ? g_strdup(what) : g_strdup_printf("%s of %s", what, name);
    Pane *pane = table_pane_new(browser->scene, g_steal_pointer(&query));
    if (action == ACTION_CALLERS)
        table_pane_seek(pane, target_function(target.function));
    else
        table_pane_seek(pane, is_about_line(from, target)
                                  ? target_line(target.function, target.file, target.line)
                                  : (Target){});
    push(browser, from, pane, title);
}

static void open_evidence(Browser *browser, const Pane *from, Target target) {
    if (scene_view(target.view)->takes_function) {
        open_function(browser, from,
                      strcmp(target.view, "callers") ? ACTION_SOURCE : ACTION_CALLERS);
        return;
    }
    Pane *pane = view_pane_new(browser->scene, target.view);
    if (target.filter == FILTER_CACHELINE && shows_view(pane, "memory"))
        query_group_by(pane->query, "cacheline");
    table_pane_seek(pane, target);
    push(browser, from, pane, target.view);
}

/* Data is touched by lines, so those are what it leads to. */
static void open_hotspots(Browser *browser, const Pane *from, Target target) {
    Pane *pane = view_pane_new(browser->scene, "hotspots");
    query_narrow(pane->query, from->profile, &target);
    if (target.filter == FILTER_CACHELINE || target.filter == FILTER_VARIABLE)
        query_group_by(pane->query, "line");
    push(browser, from, pane, "hotspots");
}

void drill(Browser *browser, Action action) {
    const Pane *from = browser_pane(browser);
    Target target = pane_target(from);
    if (action == ACTION_OPEN)
        action = drill_next(from);
    if (action == ACTION_NONE && table_pane_can_fold(from))
        page_act(browser_page(browser), ACTION_RIGHT);
    else if (action == ACTION_NONE)
        browser_say(browser, "there is nothing deeper here");
    else if (action != ACTION_OPEN)
        open_function(browser, from, action);
    else if (target.view)
        open_evidence(browser, from, target);
    else
        open_hotspots(browser, from, target);
}

void drill_to_editor(Browser *browser) {
    const Pane *pane = browser_pane(browser);
    const Experiment *experiment = pane->profile->experiment;
    Target target = pane_target(pane);
    if (!target.file) {
        const Function *function = &experiment->functions.at[target.function];
        target = target_line(target.function, function->file, function->line);
    }
    const char *recorded = experiment_text(experiment, target.file);
    g_autoptr(Table) notes = table_new();
    Selection all = {pane->profile, experiment, .query = browser->scene->common};
    g_autoptr(SourceTexts) texts = source_texts_new(&all, notes);
    const char *path = source_texts_path(texts, target.file);
    if (!*recorded) {
        browser_say(browser, "no source line is known for this");
    } else if (!path) {
        browser_say(browser, "not found (try --source-dir): %s", recorded);
    } else {
        browser->edit_path = g_canonicalize_filename(path, nullptr);
        browser->edit_line = target.line;
    }
}
