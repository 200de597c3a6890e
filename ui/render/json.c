#include "ui/render/json.h"

#include "ui/render/render.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

JsonWriter json_writer(FILE *out) {
    return (JsonWriter){out, g_hash_table_new_full(nullptr, nullptr, nullptr, g_free)};
}

void json_writer_clear(JsonWriter *writer) {
    g_hash_table_unref(writer->encoded);
}

static char *encode(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_t *string = json_string_nocheck(valid);
    char *dumped = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    g_auto(GStrv) parts = g_strsplit(dumped, "<", -1);
    free(dumped);
    json_decref(string);
    return g_strjoinv("\\u003c", parts);
}

void json_write_text(JsonWriter *writer, const char *text) {
    char *encoded = g_hash_table_lookup(writer->encoded, text);
    if (!encoded) {
        encoded = encode(text);
        g_hash_table_insert(writer->encoded, (char *)text, encoded);
    }
    fputs(encoded, writer->out);
}

void write_raw_number(FILE *out, Cell cell) {
    if (cell.type >= CELL_SECONDS)
        fprintf(out, "%.12g", cell.real);
    else if (cell.type == CELL_SIGNED)
        fprintf(out, "%" PRId64, cell.integer);
    else if (cell.type == CELL_BOOLEAN)
        fputs(cell.number ? "true" : "false", out);
    else
        fprintf(out, cell.type == CELL_ADDRESS ? "0x%" PRIx64 : "%" PRIu64, cell.number);
}

void json_write_cell(JsonWriter *writer, Cell cell) {
    if (cell.type == CELL_NULL) {
        fputs("null", writer->out);
    } else if (!cell_is_number(cell)) {
        json_write_text(writer, cell_is_text(cell) ? cell.text : cell.drawing->text);
    } else {
        const char *quote = cell.type == CELL_ADDRESS ? "\"" : "";
        fputs(quote, writer->out);
        write_raw_number(writer->out, cell);
        fputs(quote, writer->out);
    }
}

/* Writes the names of the columns, or with a row, each name and its cell. */
static void write_columns(JsonWriter *writer, const Table *table, const Row *row) {
    const char *separator = "";
    for (unsigned i = 0; i < table->column_count; i++) {
        if (table->columns[i].flags & COLUMN_PEOPLE_ONLY)
            continue;
        fputs(separator, writer->out);
        separator = ", ";
        json_write_text(writer, table->columns[i].name);
        if (row) {
            fputs(": ", writer->out);
            json_write_cell(writer, row->cells[i]);
        }
    }
}

void render_json(FILE *out, const Table *table) {
    g_auto(JsonWriter) writer = json_writer(out);
    fputs("{\"view\": ", out);
    json_write_text(&writer, table->view ? table->view : "");
    fputs(",\n \"columns\": [", out);
    write_columns(&writer, table, nullptr);
    fputs("],\n \"rows\": [", out);
    for (size_t i = 0; i < table->row_count && !ferror(out); i++) {
        fputs(i ? ",\n  {" : "\n  {", out);
        write_columns(&writer, table, table->rows[i]);
        fputc('}', out);
    }
    fputs("],\n \"notes\": [", out);
    for (unsigned i = 0; i < table->notes->len; i++) {
        fputs(i ? ", " : "", out);
        json_write_text(&writer, g_ptr_array_index(table->notes, i));
    }
    fputs("]}\n", out);
}
