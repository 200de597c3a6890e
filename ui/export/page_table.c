#include "ui/export/page_table.h"

#include <float.h>

#include "analyzer/cell_format.h"
#include "analyzer/profile.h"
#include "ui/render/json.h"
#include "ui/render/safe_text.h"
#include "ui/render/shorten.h"

enum { NAME_WIDTH = 70 };

PageWriter page_writer(FILE *out) {
    return (PageWriter){out, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
                        g_ptr_array_new_with_free_func(g_free)};
}

void page_writer_clear(PageWriter *page) {
    g_hash_table_unref(page->indexes);
    g_ptr_array_unref(page->strings);
}

static unsigned add_string(PageWriter *page, const char *text, bool shortened) {
    g_autofree char *key = g_strconcat(shortened ? "s" : "w", text, nullptr);
    void *index;
    if (!g_hash_table_lookup_extended(page->indexes, key, nullptr, &index)) {
        index = GUINT_TO_POINTER(page->strings->len);
        g_hash_table_insert(page->indexes, g_steal_pointer(&key), index);
        g_autofree char *safe = safe_text(text);
        g_ptr_array_add(page->strings,
                        shortened ? shorten_name(safe, NAME_WIDTH, true) : g_steal_pointer(&safe));
    }
    return GPOINTER_TO_UINT(index);
}

unsigned page_string(PageWriter *page, const char *text) {
    return add_string(page, text ? text : "", false);
}

static const char *kind_of(Cell cell) {
    static const char *const kinds[] = {[CELL_TEXT] = "text",
                                        [CELL_NAME] = "name",
                                        [CELL_PATH] = "path",
                                        [CELL_SOURCE] = "source",
                                        [CELL_DRAWING] = "drawing"};
    return cell_is_number(cell) ? "number" : kinds[cell.type];
}

/* [kind, what is shown, ink, the value]: a number, the whole text, or the inks of a drawing. */
static void write_cell(PageWriter *page, Cell cell) {
    if (cell.type == CELL_NULL) {
        fputs(",0", page->out);
        return;
    }
    unsigned shown = cell_is_number(cell)        ? page_string(page, FORMATTED(cell))
                     : cell.type == CELL_DRAWING ? page_string(page, cell.drawing->text)
                     : cell.type == CELL_PATH ? page_string(page, path_last_part(cell.text))
                                              : add_string(page, cell.text, cell.type == CELL_NAME);
    fprintf(page->out, ",[%u,%u,%u,", page_string(page, kind_of(cell)), shown, cell.ink);
    if (cell_is_number(cell))
        fprintf(page->out, "%.*g]", cell.type <= CELL_SIGNED ? DBL_DECIMAL_DIG : 9,
                cell_value(cell));
    else
        fprintf(page->out, "%u]",
                page_string(page, cell_is_text(cell) ? cell.text : cell.drawing->inks));
}

static void write_columns(PageWriter *page, const Table *table) {
    static const struct {
        ColumnFlag flag;
        const char *name;
    } flags[] = {{COLUMN_LEADING, "leading"}, {COLUMN_INDENTED, "indented"},
                 {COLUMN_BAR, "bar"},         {COLUMN_BELOW, "below"},
                 {COLUMN_JOINED, "joined"},   {COLUMN_WRAPPED, "wrapped"}};
    for (const Column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (column->flags & COLUMN_DATA_ONLY)
            continue;
        fprintf(page->out, ",{\"name\":%u,\"title\":%u", page_string(page, column->name),
                page_string(page, column->title));
        for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
            if (column->flags & flags[i].flag)
                fprintf(page->out, ",\"%s\":true", flags[i].name);
        fputc('}', page->out);
    }
}

/* {"head": [title, text if empty, rows omitted, columns...], "notes": [...], "rows": [...]}, where
 * a row is [depth, ink, whether it is a heading, cells...]. */
void page_write_table(PageWriter *page, const Table *table) {
    fprintf(page->out, "{\"head\":[%u,%u,%zu", page_string(page, table->title),
            page_string(page, table->empty), table->omitted);
    write_columns(page, table);
    fputs("],\"notes\":[", page->out);
    for (unsigned i = 0; i < table->notes->len; i++)
        fprintf(page->out, "%s%u", i ? "," : "", page_string(page, table->notes->pdata[i]));
    fputs("],\"rows\":[", page->out);
    for (size_t i = 0; i < table->row_count; i++) {
        const Row *row = table->rows[i];
        fprintf(page->out, "%s\n[%u,%u,%d", i ? "," : "", row->depth, row->ink, row->heading);
        for (unsigned column = 0; column < table->column_count; column++)
            if (!(table->columns[column].flags & COLUMN_DATA_ONLY))
                write_cell(page, row->cells[column]);
        fputc(']', page->out);
    }
    fputs("]}", page->out);
}

void page_write_strings(PageWriter *page) {
    g_auto(JsonWriter) json = json_writer(page->out);
    fputc('[', page->out);
    for (unsigned i = 0; i < page->strings->len; i++) {
        fputs(i ? ",\n" : "", page->out);
        json_write_text(&json, page->strings->pdata[i]);
    }
    fputc(']', page->out);
}
