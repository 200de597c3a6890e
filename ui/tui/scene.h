/* What every pane shares: the experiments, the filters of all views, and the search. */
#pragma once

#include "analyzer/view.h"

typedef struct {
    const Profile *profile;
    char *const *files; /* as a command would name it */
} Subject;

typedef struct {
    Subject new, old; /* `old` is all zeros unless two are compared */
    bool shows_old;
    Query *common;   /* of this, only the filters, the event and the source folders count */
    GString *search; /* empty for none */

    /* Optional: told before a pane loads from an experiment so large that the wait is felt. */
    void (*on_long_load)(void);

    /* The last selection: panes side by side, and a new order or grouping, use it again. */
    Selection *selection;
    Query *selected;
} Scene;

/* The name that stands for `ptu diff` in a query, since the registry has no such view. */
#define DIFF_VIEW "diff"

/* Borrows the subjects, and copies the query. */
Scene *scene_new(Subject new, Subject old, const Query *common);
void scene_free(Scene *scene);

/* The experiment that a query is put to; for a diff, the one that its targets refer to. */
const Subject *scene_subject(const Scene *scene, const Query *query);
/* Valid until the next call of this or of scene_run(). */
const Selection *scene_select(Scene *scene, const Query *query, GError **error);
Table *scene_run(Scene *scene, const Query *query, GError **error);
/* The shell command that prints the answer to a query. Free it. */
char *scene_command(const Scene *scene, const Query *query);

/* As view_find(), but it knows the diff too. */
const View *scene_view(const char *name);

/* Changes the key, to null for the view's first, and asks for all the detail that rows then have.
 */
void query_group_by(Query *query, const char *key);
