/* Sorts and cuts the rows of a table, which may form a tree. */
#include "analyzer/table.h"

#include "analyzer/suggest.h"
#include "common/error.h"

#include <stdlib.h>
#include <string.h>

#include "common/arithmetic.h"

typedef enum { FALLING = -1, NATURAL, RISING } Direction;

typedef struct {
    unsigned column;
    Direction direction;
} SortKey;

/* Rows are numbered from 1 here, so that 0 can be the parent of those at the top. */
typedef struct {
    Row *row;
    uint32_t number, parent, group;
} Entry;

static Direction direction_for(Cell cell, Direction asked) {
    bool is_label = cell_is_text(cell) || cell.type == CELL_ID || cell.type == CELL_ADDRESS;
    return asked ? asked : is_label ? RISING : FALLING;
}

static int compare_cells(Cell a, Cell b, Direction direction) {
    int a_class = cell_is_number(a) ? 0 : cell_is_text(a) ? 1 : 2;
    int b_class = cell_is_number(b) ? 0 : cell_is_text(b) ? 1 : 2;
    if (a_class != b_class || a_class == 2)
        return a_class - b_class;
    int order = a_class == 1                                 ? strcmp(a.text, b.text)
                : a.type == b.type && a.type <= CELL_BOOLEAN ? ORDER(a.number, b.number)
                                                             : ORDER(cell_value(a), cell_value(b));
    return order * direction_for(a, direction);
}

static int compare_entries(const void *first, const void *second, void *context) {
    const Entry *a = first, *b = second;
    const GArray *keys = context;
    int order = ORDER(a->parent, b->parent) ?: ORDER(a->group, b->group);
    for (unsigned i = 0; !order && i < keys->len; i++) {
        SortKey key = g_array_index(keys, SortKey, i);
        order = compare_cells(a->row->cells[key.column], b->row->cells[key.column], key.direction);
    }
    return order ? order : ORDER(a->number, b->number);
}

static bool find_sort_key(const Table *table, const char *word, SortKey *key, GError **error) {
    key->direction = *word == '+' ? RISING : *word == '-' ? FALLING : NATURAL;
    const char *name = word + (key->direction != NATURAL);
    g_autofree char *percent =
        g_strconcat(name, "_percent", nullptr); /* `self` and `total` will do */
    int column = table_find_column(table, name);
    if (column < 0)
        column = table_find_column(table, percent);
    key->column = column;
    if (column >= 0)
        return true;

    Suggestion suggestion = {.typed = name};
    g_autoptr(GString) names = g_string_new("; the columns are");
    for (unsigned i = 0; i < table->column_count; i++) {
        suggestion_consider(&suggestion, table->columns[i].name);
        g_string_append_printf(names, "%s %s", i ? "," : "", table->columns[i].name);
    }
    g_autofree char *hint = suggestion_text(&suggestion);
    return usage_failure(error, "no column '%s' to sort by%s", name, *hint ? hint : names->str);
}

int table_sort_column(const Table *table, const char *order, bool *rising) {
    g_autofree char *word = g_strndup(order, strcspn(order, ","));
    SortKey key;
    if (!find_sort_key(table, word, &key, nullptr))
        return -1;
    Cell cell = table->row_count ? table->rows[0]->cells[key.column] : cell_null();
    *rising = direction_for(cell, key.direction) == RISING;
    return key.column;
}

uint32_t *table_parents(const Table *table) {
    uint32_t *parents = g_new(uint32_t, table->row_count);
    for (uint32_t i = 0; i < table->row_count; i++) {
        uint32_t parent = i;
        while (parent && table->rows[parent - 1]->depth >= table->rows[i]->depth)
            parent = parents[parent - 1];
        parents[i] = parent;
    }
    return parents;
}

static bool starts_group(const Table *table, int column, size_t index) {
    return column >= 0 && index > 0 &&
           compare_cells(table->rows[index - 1]->cells[column], table->rows[index]->cells[column],
                         RISING) != 0;
}

static Entry *list_entries(const Table *table) {
    Entry *entries = g_new(Entry, table->row_count);
    int grouped_by = table_find_column(table, table->grouped_by);
    g_autofree uint32_t *parents = table_parents(table);
    uint32_t group = 0;
    for (uint32_t i = 0; i < table->row_count; i++) {
        group += starts_group(table, grouped_by, i);
        bool is_fixed = parents[i] && table->sorts_top_only; /* as a group of its own */
        entries[i] = (Entry){table->rows[i], i + 1, parents[i], is_fixed ? i : group};
    }
    return entries;
}

/* `entries` hold each row's children side by side and in order, after those of lower numbers. */
static void lay_out(Table *table, const Entry *entries) {
    g_autofree uint32_t *room = g_new0(uint32_t, table->row_count + 1);
    for (size_t i = table->row_count; i-- > 0;)
        room[entries[i].parent] += ++room[entries[i].number];
    /* The size of a row's subtree now gives way to the next free place beneath it. */
    room[0] = 0;
    for (size_t i = 0; i < table->row_count; i++) {
        uint32_t place = room[entries[i].parent];
        table->rows[place] = entries[i].row;
        room[entries[i].parent] += room[entries[i].number];
        room[entries[i].number] = place + 1;
    }
}

bool table_sort(Table *table, const char *order, GError **error) {
    g_auto(GStrv) words = g_strsplit(order, ",", -1);
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(SortKey));
    for (char **word = words; *word; word++) {
        SortKey key;
        if (!find_sort_key(table, *word, &key, error))
            return false;
        g_array_append_val(keys, key);
    }
    if (!table->row_count)
        return true;
    g_autofree Entry *entries = list_entries(table);
    qsort_r(entries, table->row_count, sizeof *entries, compare_entries, keys);
    lay_out(table, entries);
    return true;
}

static void mark_largest(const Table *table, size_t top, bool *kept) {
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(SortKey));
    SortKey key = {table_find_column(table, table->prune_by), FALLING};
    g_array_append_val(keys, key);
    g_autofree Entry *entries = g_new(Entry, table->row_count);
    for (uint32_t i = 0; i < table->row_count; i++)
        entries[i] = (Entry){.row = table->rows[i], .number = i};
    qsort_r(entries, table->row_count, sizeof *entries, compare_entries, keys);
    for (size_t i = 0; i < top; i++)
        kept[entries[i].number] = true;
}

static void mark_first(const Table *table, size_t top, bool *kept) {
    int grouped_by = table_find_column(table, table->grouped_by);
    size_t seen = 0;
    for (size_t i = 0; i < table->row_count; i++) {
        if (starts_group(table, grouped_by, i))
            seen = 0;
        seen += table->rows[i]->depth == 0;
        kept[i] = seen <= top;
    }
}

void table_keep_top(Table *table, size_t top) {
    if (top >= table->row_count)
        return;
    g_autofree bool *kept = g_new0(bool, table->row_count);
    (table->prune_by ? mark_largest : mark_first)(table, top, kept);
    size_t count = 0;
    for (size_t i = 0; i < table->row_count; i++) {
        if (kept[i])
            table->rows[count++] = table->rows[i];
        else
            table->omitted += table->prune_by || table->rows[i]->depth == 0;
    }
    table->row_count = count;
}
