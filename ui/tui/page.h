/* What fills the screen between the bars: one pane, or two that belong together. */
#pragma once

#include "ui/tui/table_pane.h"

typedef enum {
    PAGE_SINGLE,
    PAGE_HEADED, /* a few findings above the main pane */
    PAGE_LINKED, /* code and data: the marks of either filter the other */
} PageKind;

typedef struct {
    char *title;
    PageKind kind;
    Pane *panes[2]; /* the second may be null */
    int focus;
} Page;

/* Takes the panes. The last has the focus. */
Page *page_new(const char *title, PageKind kind, Pane *first, Pane *second);
void page_free(Page *page);

static inline Pane *page_focus(const Page *page) {
    return page->panes[page->focus];
}
/* The pane that the page is about: never the findings above it. */
static inline Pane *page_main(const Page *page) {
    return page->kind == PAGE_HEADED ? page->panes[1] : page_focus(page);
}

void page_draw(Page *page, Area area, bool focused);
/* As PaneType.act. */
bool page_act(Page *page, Action action);
/* Gives the focus to the pane at a position on the canvas, if there is one. */
void page_focus_at(Page *page, int x, int y);
/* Removes the marks of both panes. */
void page_unmark(Page *page);
