/* What the parts of the browser share. */
#pragma once

#include "ui/tui/browser.h"
#include "ui/tui/tabs.h"

/* A list or a text that rises from the bottom of the screen, and takes the keys. */
typedef struct Dialog {
    char *title;
    Pane *pane;
    /* Acts on the pane's row when the dialog has gone; null for one that is only read. */
    void (*choose)(Browser *browser, const Pane *pane);
} Dialog;

/* A place in a bar where a click stands for an action, or else for a tab. */
typedef struct {
    Area area;
    Action action;
    unsigned tab;
} Button;

struct Browser {
    Scene *scene;
    GPtrArray *tabs;
    unsigned tab;
    Dialog dialog; /* all zeros for none */
    bool is_searching;
    char *message;
    char *edit_path;
    unsigned edit_line;

    /* Of the last drawing: */
    GArray *buttons;
    unsigned first_tab;
    int width;
    bool unicode;
};

static inline Tab *browser_tab(const Browser *browser) {
    return browser->tabs->pdata[browser->tab];
}

static inline Page *browser_page(const Browser *browser) {
    const GPtrArray *pages = browser_tab(browser)->pages;
    return pages->pdata[pages->len - 1];
}

/* The pane that takes the keys. */
static inline Pane *browser_pane(const Browser *browser) {
    return browser->dialog.pane ?: page_focus(browser_page(browser));
}

/* Takes the pane. */
static inline void browser_ask(Browser *browser, const char *title, Pane *pane,
                               void (*choose)(Browser *browser, const Pane *pane)) {
    browser->dialog = (Dialog){g_strdup(title), pane, choose};
}

/* drill.c */

/* The action that Enter stands for on the pane's row: ACTION_OPEN for evidence or hotspots, and
 * ACTION_NONE if the row leads nowhere. */
Action drill_next(const Pane *pane);
void drill(Browser *browser, Action action);
void drill_to_editor(Browser *browser);

/* menus.c */

/* The other options have keys of their own: A, and those that fold. */
enum { SWITCHED_OPTIONS = ~(OPTION_ASM | OPTION_EXPAND) };

void ask_for_tab(Browser *browser);
void ask_for_order(Browser *browser);
void ask_for_grouping(Browser *browser);
void ask_for_option(Browser *browser);
void ask_for_event(Browser *browser);
void ask_for_filter(Browser *browser, FilterKind kind);
void filter_by_rows(Browser *browser);
void remove_filter(Browser *browser, FilterKind kind);
void ask_to_remove_filters(Browser *browser);

/* texts.c */

void show_help(Browser *browser);
void show_details(Browser *browser);
void show_command(Browser *browser);
