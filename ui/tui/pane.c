#include "ui/tui/pane.h"

enum { LONG_LOAD_SAMPLES = 2000000 };

/* Trees and memory may have millions of rows. A filter brings the lighter ones into sight. */
static unsigned row_limit(const Query *query) {
    if (!strcmp(query->view, "tree") || !strcmp(query->view, "bottom-up"))
        return 20000;
    if (!strcmp(query->view, "memory"))
        return query->expand ? 500 : 5000;
    return TOP_ALL;
}

void *pane_new(size_t size, const PaneType *type, Scene *scene, Query *query) {
    Pane *pane = g_malloc0(size);
    *pane = (Pane){type, scene, .query = query};
    return pane;
}

void pane_free(Pane *pane) {
    if (!pane)
        return;
    pane->type->clear(pane);
    query_free(pane->query);
    query_free(pane->linked);
    g_free(pane->question);
    g_free(pane->error);
    g_free(pane);
}

Query *pane_filtered_query(const Pane *pane) {
    const Query *common = pane->scene->common;
    Query *query = query_copy(pane->query);
    query_take_filters(query, common);
    query_take_filters(query, pane->query);
    if (pane->linked)
        query_take_filters(query, pane->linked);
    query_drop_filter(query, pane->ignored);
    query_set(&query->event, common->event);
    if (!g_strcmp0(query->view, "annotate"))
        query->source_dirs = g_strdupv(common->source_dirs);
    return query;
}

static Query *amended_query(const Pane *pane) {
    Query *query = pane_filtered_query(pane);
    if (pane->type->amend)
        pane->type->amend(pane, query);
    return query;
}

char *pane_command(const Pane *pane) {
    g_autoptr(Query) query = amended_query(pane);
    return scene_command(pane->scene, query);
}

void pane_refresh(Pane *pane, Area area) {
    if (!pane->query)
        return;
    g_autoptr(Query) query = amended_query(pane);
    const Profile *profile = scene_subject(pane->scene, query)->profile;
    g_autofree char *command = query_to_command(query, nullptr);
    g_autofree char *question =
        g_strdup_printf("%d %d %s", area.width, area.canvas->unicode, command);
    if (profile == pane->profile && !g_strcmp0(question, pane->question))
        return;
    query_set(&pane->question, question);
    pane->profile = profile;
    pane->area = area;
    if (profile->experiment->samples.count > LONG_LOAD_SAMPLES && pane->scene->on_long_load)
        pane->scene->on_long_load();

    query->top = row_limit(query);
    query->for_people = true;
    query->width = area.width;
    query->unicode = area.canvas->unicode;
    g_autoptr(GError) error = nullptr;
    query_set(&pane->error, pane->type->load(pane, query, &error) ? nullptr : error->message);
}

void pane_draw(Pane *pane, Area area, bool focused) {
    pane_refresh(pane, area);
    pane->area = area;
    if (pane->error) {
        g_autofree char *text = g_strdup_printf("This cannot be shown: %s.", pane->error);
        area_paragraph(area, 1, INK_WARNING, text);
    } else {
        pane->type->draw(pane, area, focused);
    }
}

const Row *pane_row(const Pane *pane, const Table **table) {
    *table = nullptr;
    return pane->type->row ? pane->type->row(pane, table) : nullptr;
}

Target pane_target(const Pane *pane) {
    const Table *table;
    const Row *row = pane_row(pane, &table);
    return row ? row->target : pane->type->target ? pane->type->target(pane) : (Target){};
}
