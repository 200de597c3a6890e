/* The dialogs that are only read: help, a row in full, and the command for the screen. */
#include "ui/render/layout.h"
#include "ui/render/safe_text.h"
#include "ui/tui/browser_state.h"

static Table *text_table(void) {
    Table *table = table_new();
    table_add_column(table, "label", "", 0);
    table_add_column(table, "text", "", 0);
    return table;
}

static void add_heading(Table *table, const char *text, Ink ink) {
    table_add_row(table)->heading = true;
    table_put(table, cell_inked(cell_source(text), ink));
}

static void show(Browser *browser, const char *title, Table *table) {
    browser_ask(browser, title, table_pane_fixed(browser->scene, table, NO_CURSOR), nullptr);
}

void show_help(Browser *browser) {
    Table *table = text_table();
    for (const Binding *binding = &bindings[ACTION_UP]; binding < bindings + ACTION_COUNT;
         binding++) {
        if (binding->section && table->row_count)
            add_heading(table, "", INK_PLAIN);
        if (binding->section)
            add_heading(table, binding->section, INK_STRONG);
        table_add_row(table);
        table_put(table, cell_inked(cell_text(binding->label), INK_ACCENT),
                  cell_source(binding->help));
    }
    table_add_row(table);
    table_put(table, cell_inked(cell_text("Mouse"), INK_ACCENT),
              cell_source("Click tabs, titles, rows, keys; drag in the timeline"));
    show(browser, "Help", table);
}

/* A row for each line, so that text longer than the screen can be scrolled. */
static void add_wrapped(Table *table, const Browser *browser, const char *label, int indent,
                        Cell cell) {
    int width = MAX(browser->width - MARGIN, 2);
    g_autoptr(GString) safe = g_string_new(nullptr);
    g_autoptr(GPtrArray) lines = lines_new();
    cell_to_text(cell_text(label), browser->unicode, safe);
    line_append(lines_add(lines), safe->str, INK_PLAIN);
    line_pad(lines->pdata[0], indent);
    cell_to_text(cell, browser->unicode, safe);
    lines_wrap(lines, g_strchug(safe->str), INK_PLAIN, width);
    for (unsigned i = 0; i < lines->len; i++)
        add_heading(table, ((const TextLine *)lines->pdata[i])->text->str, INK_PLAIN);
}

static void add_cells(Table *details, const Browser *browser, const Table *table, const Row *row) {
    int indent = 0;
    for (unsigned i = 0; i < table->column_count; i++)
        indent = MAX(indent, (int)strlen(table->columns[i].name) + COLUMN_GAP);
    for (unsigned i = 0; i < table->column_count; i++) {
        Cell cell = row->cells[i];
        cell.type = cell.type == CELL_PATH ? CELL_TEXT : cell.type;
        if (!cell_is_blank(cell) && cell.type != CELL_DRAWING)
            add_wrapped(details, browser, table->columns[i].name, indent, cell);
    }
}

void show_details(Browser *browser) {
    const Table *table;
    const Row *row = pane_row(browser_pane(browser), &table);
    if (!table || (!row && !table->notes->len)) {
        browser_say(browser, "there is no more to tell here");
        return;
    }
    Table *details = text_table();
    for (unsigned i = 0; i < table->notes->len; i++)
        add_wrapped(details, browser, "Note: ", 0, cell_text(table->notes->pdata[i]));
    if (row && table->notes->len)
        add_heading(details, "", INK_PLAIN);
    if (row)
        add_cells(details, browser, table, row);
    show(browser, "Details", details);
}

void show_command(Browser *browser) {
    g_autofree char *command = pane_command(browser_pane(browser));
    Table *table = text_table();
    add_wrapped(table, browser, "", 0, cell_text(command));
    show(browser, "The command for this screen", table);
}
