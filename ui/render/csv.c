#include "ui/render/render.h"

#include "ui/render/json.h"
#include "ui/render/safe_text.h"

#include <string.h>

static void write_text(FILE *out, const char *text) {
    g_autofree char *safe = safe_text(text);
    char first = safe[strspn(safe, " ")];
    /* Some spreadsheets also part fields at semicolons. */
    const char *quote = strpbrk(safe, ",\";") || *safe == ' ' ? "\"" : "";
    fputs(quote, out);
    if (first && strchr("=+-@", first))
        fputc('\'', out);
    for (const char *at = safe; *at; at++) {
        if (*at == '"')
            putc_unlocked('"', out);
        putc_unlocked(*at, out);
    }
    fputs(quote, out);
}

/* Without a row, the names of the columns. */
static void write_line(FILE *out, const Table *table, const Row *row) {
    const char *separator = "";
    for (unsigned i = 0; i < table->column_count; i++) {
        if (table->columns[i].flags & COLUMN_PEOPLE_ONLY)
            continue;
        fputs(separator, out);
        separator = ",";
        Cell cell = row ? row->cells[i] : cell_text(table->columns[i].name);
        if (cell_is_number(cell))
            write_raw_number(out, cell);
        else if (cell.type != CELL_NULL)
            write_text(out, cell_is_text(cell) ? cell.text : cell.drawing->text);
    }
    fputc('\n', out);
}

void render_csv(FILE *out, const Table *table) {
    write_line(out, table, nullptr);
    for (size_t i = 0; i < table->row_count && !ferror(out); i++)
        write_line(out, table, table->rows[i]);
}
