#include "ui/tui/scene.h"

#include "analyzer/cell_format.h"
#include "analyzer/diff.h"

#include <string.h>

#include "common/shell_words.h"

Scene *scene_new(Subject new, Subject old, const Query *common) {
    Scene *scene = g_new(Scene, 1);
    *scene = (Scene){new, old, .common = query_copy(common), .search = g_string_new(nullptr)};
    return scene;
}

void scene_free(Scene *scene) {
    selection_free(scene->selection);
    query_free(scene->selected);
    query_free(scene->common);
    g_string_free(scene->search, true);
    g_free(scene);
}

static bool is_diff(const Query *query) {
    return !g_strcmp0(query->view, DIFF_VIEW);
}

const Subject *scene_subject(const Scene *scene, const Query *query) {
    return scene->shows_old && !is_diff(query) ? &scene->old : &scene->new;
}

static bool selects_alike(const Query *a, const Query *b) {
    g_autofree char *a_filters = query_filters_text(a);
    g_autofree char *b_filters = query_filters_text(b);
    return !strcmp(a_filters, b_filters) && !g_strcmp0(a->event, b->event);
}

const Selection *scene_select(Scene *scene, const Query *query, GError **error) {
    const Profile *profile = scene_subject(scene, query)->profile;
    if (scene->selection && scene->selection->profile == profile &&
        selects_alike(scene->selected, query))
        return scene->selection;
    selection_free(scene->selection);
    query_free(scene->selected);
    scene->selected = query_copy(query);
    return scene->selection = selection_new(profile, scene->selected, error);
}

Table *scene_run(Scene *scene, const Query *query, GError **error) {
    if (is_diff(query))
        return diff_run(scene->old.profile, scene->new.profile, query, error);
    const Selection *selection = scene_select(scene, query, error);
    Table *table = selection ? query_run_selected(selection, query, error) : nullptr;
    if (table && table->omitted)
        table_note(table, "%s further rows are left out; a filter brings them into sight.",
                   FORMATTED(cell_count(table->omitted)));
    return table;
}

char *scene_command(const Scene *scene, const Query *query) {
    if (!is_diff(query))
        return query_to_command(query, scene_subject(scene, query)->files);
    /* `ptu diff` takes the options of `ptu report`, after its two files. */
    Query options = *query;
    options.view = nullptr;
    g_autofree char *report = query_to_command(&options, nullptr);
    g_autofree char *start =
        shell_command((char *[]){"ptu", "diff", scene->old.files[0], scene->new.files[0], nullptr});
    return g_strconcat(start, report + strlen("ptu report"), nullptr);
}

const View *scene_view(const char *name) {
    static const View diff = {DIFF_VIEW, "what changed from the old experiment to the new",
                              .keys = diff_keys};
    return !strcmp(name, DIFF_VIEW) ? &diff : view_find(name, nullptr);
}

void query_group_by(Query *query, const char *key) {
    query_set(&query->by, key);
    query_set(&query->sort, nullptr);
    query->expand = scene_view(query->view)->options & OPTION_EXPAND &&
                    (strcmp(query->view, "memory") != 0 || query_is_by(query, "cacheline"));
}
