#include "ui/tui/outline.h"

#include <string.h>

#include "common/arithmetic.h"

static void list_visible(Outline *outline) {
    outline->visible_count = 0;
    outline->version++;
    for (uint32_t i = 0; i < outline->count;) {
        outline->visible[outline->visible_count++] = i;
        i = outline->entries[i].folded ? outline->entries[i].end : i + 1;
    }
    if (outline->count)
        outline->cursor = outline->visible[outline_position(outline, outline->cursor)];
}

static void add_section(Outline *outline, const Table *section, bool folded) {
    Entry *entries = outline->entries;
    uint32_t first = outline->count;
    g_autofree uint32_t *parents = table_parents(section);
    for (size_t i = 0; i < section->row_count; i++) {
        uint32_t parent = parents[i] ? first + parents[i] - 1 : NO_ENTRY;
        entries[outline->count] =
            (Entry){section->rows[i], section, parent, outline->count + 1, .folded = folded};
        outline->count++;
    }
    for (uint32_t i = outline->count; i-- > first;)
        if (entries[i].parent != NO_ENTRY)
            entries[entries[i].parent].end = MAX(entries[entries[i].parent].end, entries[i].end);
}

/* In a listing, a line that calls is as hot as what it calls. */
static int find_heat_column(const Table *table) {
    int total = table_find_column(table, "total_percent");
    if (!g_strcmp0(table->view, "annotate") && total >= 0 &&
        !(table->columns[total].flags & COLUMN_DATA_ONLY))
        return total;
    for (unsigned i = 0; i < table->column_count && !table->prune_by; i++)
        if ((table->columns[i].flags & (COLUMN_BAR | COLUMN_DATA_ONLY)) == COLUMN_BAR)
            return i;
    return table_find_column(table, table->prune_by);
}

Outline *outline_new(Table *table, bool folded) {
    size_t count = table->row_count;
    for (const Table *section = table->next; section; section = section->next)
        count += section->row_count;
    Outline *outline = g_new(Outline, 1);
    *outline = (Outline){table, g_new0(Entry, count + 1), .visible = g_new0(uint32_t, count + 1),
                         .heat_column = find_heat_column(table)};
    for (const Table *section = table; section; section = section->next)
        add_section(outline, section, folded);
    list_visible(outline);
    return outline;
}

void outline_free(Outline *outline) {
    if (!outline)
        return;
    table_free(outline->table);
    g_free(outline->entries);
    g_free(outline->visible);
    g_free(outline);
}

/* For each entry, a hash of what names it and the rows above it, whatever their costs. */
static uint64_t *list_identities(const Outline *outline) {
    uint64_t *identities = g_new(uint64_t, outline->count + 1);
    for (uint32_t i = 0; i < outline->count; i++) {
        const Entry *entry = &outline->entries[i];
        uint64_t hash = entry->parent == NO_ENTRY ? 1 : hash_add(identities[entry->parent], 1);
        for (unsigned column = 0; column < entry->section->column_count; column++) {
            Cell cell = entry->row->cells[column];
            bool is_key = entry->section->columns[column].flags & COLUMN_KEY;
            if (cell_is_text(cell) && (is_key || cell.type == CELL_NAME))
                hash = hash_add(hash, g_str_hash(cell.text));
            else if (cell.type == CELL_ADDRESS || (cell.type == CELL_ID && is_key))
                hash = hash_add(hash, cell.number);
        }
        identities[i] = hash;
    }
    return identities;
}

/* The visible rows have the folds that matter, and may be far fewer than all. */
static GHashTable *index_worth_keeping(const Outline *old, uint64_t *identities) {
    GHashTable *index = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (uint32_t i = 0; i < old->visible_count; i++)
        if (outline_has_children(old, old->visible[i]))
            g_hash_table_add(index, &identities[old->visible[i]]);
    for (uint32_t i = 0; i < old->count; i++)
        if (old->entries[i].marked || i == old->cursor)
            g_hash_table_add(index, &identities[i]);
    return index;
}

void outline_inherit(Outline *outline, const Outline *old) {
    g_autofree uint64_t *old_identities = list_identities(old);
    g_autofree uint64_t *identities = list_identities(outline);
    g_autoptr(GHashTable) index = index_worth_keeping(old, old_identities);
    uint32_t cursor = 0;
    for (uint32_t i = 0; i < outline->count; i++) {
        uint64_t *found = g_hash_table_lookup(index, &identities[i]);
        if (!found)
            continue;
        uint32_t was = found - old_identities;
        /* Where rows cannot be told apart, the one in the same place is the heir. */
        if (i < was && was < outline->count && identities[was] == *found)
            continue;
        g_hash_table_remove(index, found);
        if (outline_has_children(old, was))
            outline->entries[i].folded = old->entries[was].folded;
        outline->marked_count += outline->entries[i].marked = old->entries[was].marked;
        if (*found == old_identities[old->cursor])
            cursor = i;
    }
    outline->cursor = cursor;
    list_visible(outline);
}

uint32_t outline_position(const Outline *outline, uint32_t entry) {
    uint32_t low = 0, high = outline->visible_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(outline->visible[middle] <= entry ? &low : &high) = middle;
    }
    return low;
}

void outline_go_to(Outline *outline, uint32_t entry) {
    if (entry >= outline->count)
        return;
    outline->cursor = entry;
    bool hidden = false;
    while ((entry = outline->entries[entry].parent) != NO_ENTRY) {
        hidden |= outline->entries[entry].folded;
        outline->entries[entry].folded = false;
    }
    if (hidden)
        list_visible(outline);
}

bool outline_move(Outline *outline, int distance) {
    int64_t from = outline_position(outline, outline->cursor);
    int64_t to = MAX(MIN(from + distance, (int64_t)outline->visible_count - 1), 0);
    outline->cursor = outline->visible[to];
    return to != from;
}

void outline_fold(Outline *outline, uint32_t entry, bool folded) {
    outline->entries[entry].folded = folded;
    list_visible(outline);
}

void outline_unfold_beneath(Outline *outline, uint32_t entry) {
    for (uint32_t i = entry; i < outline->entries[entry].end; i++)
        outline->entries[i].folded = false;
    list_visible(outline);
}

void outline_fold_all(Outline *outline) {
    for (uint32_t i = 0; i < outline->count; i++)
        outline->entries[i].folded = true;
    list_visible(outline);
}

void outline_unfold_hot(Outline *outline, double heat) {
    for (uint32_t i = 0; i < outline->count; i++)
        outline->entries[i].folded &= outline_heat(outline, i) < heat;
    list_visible(outline);
}

static void set_mark(Outline *outline, uint32_t entry, bool marked) {
    outline->marked_count += marked - outline->entries[entry].marked;
    outline->entries[entry].marked = marked;
}

void outline_toggle_mark(Outline *outline, uint32_t entry) {
    set_mark(outline, entry, !outline->entries[entry].marked);
    for (uint32_t i = entry + 1; i < outline->entries[entry].end; i++)
        set_mark(outline, i, false);
    while ((entry = outline->entries[entry].parent) != NO_ENTRY)
        set_mark(outline, entry, false);
}

void outline_unmark(Outline *outline) {
    for (uint32_t i = 0; i < outline->count; i++)
        set_mark(outline, i, false);
}

Cell outline_marked_sum(const Outline *outline, unsigned column) {
    Cell sum = cell_null();
    for (uint32_t i = 0; i < outline->table->row_count; i++) {
        if (!outline->entries[i].marked)
            continue;
        Cell cell = outline->entries[i].row->cells[column];
        if (sum.type == CELL_NULL && cell_is_number(cell))
            sum = cell;
        else if (cell.type == sum.type && cell.type >= CELL_SECONDS)
            sum.real += cell.real;
        else if (cell.type == sum.type)
            sum.number += cell.number;
    }
    return sum;
}
