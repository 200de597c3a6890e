/* A pane puts one query to the scene, and shows the answer with a cursor in it. */
#pragma once

#include "ui/tui/canvas.h"
#include "ui/tui/input.h"
#include "ui/tui/scene.h"

typedef struct Pane Pane;

/* An entry of the key bar. Lists of them end with ACTION_NONE. */
typedef struct {
    Action action;
    const char *label;
} Hint;

typedef struct {
    /* Optional: adds what the pane itself wants to the query, such as its span of time. */
    void (*amend)(const Pane *pane, Query *query);
    /* Asks again, keeping the user's place. If it fails, the pane is left without rows. */
    bool (*load)(Pane *pane, const Query *query, GError **error);
    void (*draw)(Pane *pane, Area area, bool focused);
    void (*draw_status)(const Pane *pane, Area line);
    /* False if the action is not the pane's, or had nothing to do. */
    bool (*act)(Pane *pane, Action action);
    /* A press or release at a position within the pane; gives the action that it amounts to. */
    Action (*point)(Pane *pane, Input input);
    /* Moves to the next match of the search in a direction, or with 0 to the nearest from here. */
    bool (*search)(Pane *pane, int direction);
    /* One of these two tells what the cursor is on. */
    const Row *(*row)(const Pane *pane, const Table **table);
    Target (*target)(const Pane *pane);
    void (*clear)(Pane *pane);
    const Hint *hints; /* or null for those of a table */
} PaneType;

struct Pane {
    const PaneType *type;
    Scene *scene;
    Query *query;       /* with the filters that drilling down added; null if the rows are fixed */
    Query *linked;      /* the filters of a neighbour's marks, or null */
    FilterKind ignored; /* the filter that this pane is there to choose */

    /* Of the last load: */
    char *question;
    const Profile *profile;
    char *error;

    Area area; /* where it was last drawn; the canvas is gone */
};

/* Allocates a pane of `size` bytes that starts with a Pane, and takes the query. */
void *pane_new(size_t size, const PaneType *type, Scene *scene, Query *query);
void pane_free(Pane *pane);

/* Its query with all the filters that the user has put on it. Free it. */
Query *pane_filtered_query(const Pane *pane);
/* The command that prints what it shows. Free it. */
char *pane_command(const Pane *pane);

/* Loads the pane for an area, unless it shows the answer to the same question already. */
void pane_refresh(Pane *pane, Area area);
void pane_draw(Pane *pane, Area area, bool focused);

/* The row at the cursor and its table; either may be null. */
const Row *pane_row(const Pane *pane, const Table **table);
/* What the cursor is on: all zeros for nothing. */
Target pane_target(const Pane *pane);

Pane *flame_pane_new(Scene *scene);
Pane *timeline_pane_new(Scene *scene);
