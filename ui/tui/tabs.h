/* The tabs: one for each view, with the pages that drilling down has opened in it. */
#pragma once

#include "ui/tui/page.h"

typedef struct {
    char *title;
    const char *summary;
    GPtrArray *pages; /* never empty; the last is shown */
} Tab;

/* An array that frees its tabs. Nothing is computed until a page is drawn. */
GPtrArray *tabs_new(Scene *scene);

/* A pane for a view that takes no function, with the options that suit browsing. */
Pane *view_pane_new(Scene *scene, const char *view);
