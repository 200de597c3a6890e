#include "analyzer/table.h"

#include <math.h>
#include <string.h>

enum { BLOCK_SIZE = 1 << 16 };

struct TableStore {
    GStringChunk *text;
    GPtrArray *blocks; /* of zeros, from which rows and drawings are cut */
    char *free_at;
    size_t free_size, row_capacity;
};

double cell_value(Cell cell) {
    if (!cell_is_number(cell))
        return 0;
    return cell.type >= CELL_SECONDS  ? cell.real
           : cell.type == CELL_SIGNED ? (double)cell.integer
                                      : (double)cell.number;
}

Table *table_new(void) {
    Table *table = g_new0(Table, 1);
    table->notes = g_ptr_array_new();
    table->store = g_new0(struct TableStore, 1);
    table->store->text = g_string_chunk_new(1 << 12);
    table->store->blocks = g_ptr_array_new_with_free_func(g_free);
    return table;
}

void table_free(Table *table) {
    if (!table)
        return;
    table_free(table->next);
    g_ptr_array_unref(table->notes);
    g_ptr_array_unref(table->store->blocks);
    g_string_chunk_free(table->store->text);
    g_free(table->store);
    g_free(table->columns);
    g_free(table->rows);
    g_free(table);
}

static void *allocate(Table *table, size_t size) {
    struct TableStore *store = table->store;
    if (size > store->free_size) {
        store->free_size = MAX(size, BLOCK_SIZE);
        store->free_at = g_malloc0(store->free_size);
        g_ptr_array_add(store->blocks, store->free_at);
    }
    store->free_size -= size;
    store->free_at += size;
    return store->free_at - size;
}

static const char *keep_text(Table *table, const char *text) {
    return g_string_chunk_insert_const(table->store->text, text ? text : "");
}

void table_add_column(Table *table, const char *name, const char *title, unsigned flags) {
    g_assert(!table->row_count);
    table->columns = g_renew(Column, table->columns, table->column_count + 1);
    table->columns[table->column_count++] =
        (Column){keep_text(table, name), keep_text(table, title), flags};
}

void table_add_columns(Table *table, const Column *columns, size_t count) {
    for (size_t i = 0; i < count; i++)
        table_add_column(table, columns[i].name, columns[i].title, columns[i].flags);
}

Row *table_add_row(Table *table) {
    if (table->row_count == table->store->row_capacity) {
        table->store->row_capacity = 2 * table->row_count + 64;
        table->rows = g_renew(Row *, table->rows, table->store->row_capacity);
    }
    Row *row = allocate(table, sizeof(Row) + table->column_count * sizeof(Cell));
    return table->rows[table->row_count++] = row;
}

static Cell keep_cell(Table *table, Cell cell) {
    if (cell_is_text(cell)) {
        if (!cell.text || (cell.type == CELL_PATH && !*cell.text))
            return cell_null();
        cell.text = keep_text(table, cell.text);
    } else if (cell.type == CELL_DRAWING) {
        Drawing *drawing = allocate(table, sizeof *drawing);
        drawing->text = keep_text(table, cell.drawing->text);
        drawing->inks = keep_text(table, cell.drawing->inks);
        cell.drawing = drawing;
    } else if (cell.type >= CELL_SECONDS && !isfinite(cell.real)) {
        return cell_null();
    }
    return cell;
}

void table_put_cells(Table *table, const Cell *cells, size_t count) {
    Row *row = table->rows[table->row_count - 1];
    g_assert(row->filled + count <= table->column_count);
    for (size_t i = 0; i < count; i++)
        row->cells[row->filled++] = keep_cell(table, cells[i]);
}

void table_add_pair(Table *table, const char *name, Cell value) {
    table_add_row(table);
    table_put(table, cell_text(name), value);
}

void table_add_heading(Table *table, const char *text, Ink ink) {
    Row *row = table_add_row(table);
    row->heading = true;
    row->ink = ink;
    table_put(table, cell_text(text));
}

void table_set(Table *table, Row *row, const char *column, Cell cell) {
    int index = table_find_column(table, column);
    g_assert(index >= 0);
    row->cells[index] = keep_cell(table, cell);
}

[[gnu::format(printf, 2, 0)]]
static const char *keep_formatted(Table *table, const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    return keep_text(table, text);
}

const char *table_printf(Table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = keep_formatted(table, format, arguments);
    va_end(arguments);
    return text;
}

void table_note(Table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = keep_formatted(table, format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find(table->notes, text, nullptr))
        g_ptr_array_add(table->notes, (char *)text);
}

void table_append_section(Table *table, Table *section) {
    while (table->next)
        table = table->next;
    table->next = section;
}

int table_find_column(const Table *table, const char *name) {
    for (unsigned i = 0; name && i < table->column_count; i++)
        if (!strcmp(table->columns[i].name, name))
            return i;
    return -1;
}

Cell table_cell(const Table *table, const Row *row, const char *column) {
    int index = table_find_column(table, column);
    return index < 0 ? cell_null() : row->cells[index];
}
