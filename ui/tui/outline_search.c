/* Finds rows of an outline: by heat, by target and by text. */
#include "ui/tui/outline.h"

#include "analyzer/profile.h"
#include "ui/tui/input.h"

#include "analyzer/cell_format.h"

double outline_heat(const Outline *outline, uint32_t entry) {
    return outline->heat_column >= 0 && entry < outline->table->row_count
               ? cell_value(outline->entries[entry].row->cells[outline->heat_column])
               : 0;
}

uint32_t outline_hottest_child(const Outline *outline, uint32_t parent) {
    uint32_t first = parent == NO_ENTRY ? 0 : parent + 1, hottest = NO_ENTRY;
    uint32_t end = parent == NO_ENTRY ? outline->count : outline->entries[parent].end;
    for (uint32_t child = first; child < end; child = outline->entries[child].end)
        if (hottest == NO_ENTRY || outline_heat(outline, child) > outline_heat(outline, hottest))
            hottest = child;
    return hottest;
}

uint32_t outline_hot_path_end(const Outline *outline, uint32_t entry) {
    for (uint32_t next; (next = outline_hottest_child(outline, entry)) != NO_ENTRY; entry = next) {
        if (entry == NO_ENTRY)
            continue;
        double own = outline_heat(outline, entry);
        for (uint32_t child = entry + 1; child < outline->entries[entry].end;
             child = outline->entries[child].end)
            own -= outline_heat(outline, child);
        if (outline_heat(outline, next) < own)
            break;
    }
    return entry;
}

static bool has_same_filter(const Target *a, const Target *b) {
    bool is_text = a->filter == FILTER_VARIABLE;
    return a->filter && a->filter == b->filter &&
           (is_text ? !g_strcmp0(a->text, b->text) : a->number == b->number);
}

/* The same data counts most, then the nearer line of the same file, then the same function. */
static uint64_t likeness(const Target *wanted, const Target *found) {
    if (has_same_filter(wanted, found))
        return UINT64_MAX;
    bool same_function = wanted->function && wanted->function == found->function;
    if (!wanted->line || !found->line || wanted->file != found->file)
        return same_function;
    return 2 * ((UINT64_C(1) << 32) - ABS((int64_t)wanted->line - found->line)) + same_function;
}

uint32_t outline_find_target(const Outline *outline, const Target *target) {
    uint32_t best = NO_ENTRY;
    uint64_t best_likeness = 0;
    double best_heat = 0;
    for (uint32_t i = 0; i < outline->count; i++) {
        const Row *row = outline->entries[i].row;
        uint64_t score = likeness(target, &row->target);
        /* A block is as hot as all its instructions, but one of those is what is meant. */
        double heat = outline_has_children(outline, i) ? 0 : outline_heat(outline, i);
        if (!row->heading && (best == NO_ENTRY || score > best_likeness ||
                              (score == best_likeness && heat > best_heat))) {
            best = i;
            best_likeness = score;
            best_heat = heat;
        }
    }
    return best;
}

static bool cell_matches(Cell cell, const char *typed) {
    if (cell.type != CELL_ID && cell.type != CELL_ADDRESS)
        return cell_is_text(cell) &&
               typed_matches(typed, cell.type == CELL_PATH ? path_last_part(cell.text) : cell.text);
    return typed_matches(typed, FORMATTED(cell));
}

bool outline_matches(const Outline *outline, uint32_t entry, const char *typed) {
    const Entry *at = &outline->entries[entry];
    for (unsigned i = 0; *typed && i < at->section->column_count; i++)
        if (!(at->section->columns[i].flags & COLUMN_DATA_ONLY) &&
            cell_matches(at->row->cells[i], typed))
            return true;
    return false;
}

uint32_t outline_search(const Outline *outline, const char *typed, int direction) {
    int64_t count = outline->count;
    for (int64_t i = 0; i < count; i++) {
        uint32_t entry = search_place(outline->cursor, direction, i, count);
        if (outline_matches(outline, entry, typed))
            return entry;
    }
    return NO_ENTRY;
}
