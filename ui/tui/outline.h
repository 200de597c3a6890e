/* The rows of a table and of its further sections as one list, with folds, marks and a cursor. */
#pragma once

#include "analyzer/table.h"

constexpr uint32_t NO_ENTRY = UINT32_MAX;

typedef struct {
    const Row *row;
    const Table *section;
    uint32_t parent; /* NO_ENTRY at the top */
    uint32_t end;    /* the entries beneath this one follow it, up to here */
    bool folded, marked;
} Entry;

typedef struct {
    Table *table;
    Entry *entries;
    uint32_t count;
    uint32_t *visible; /* the entries that no fold hides, in order */
    uint32_t visible_count;
    unsigned version; /* changes with them */
    uint32_t cursor;  /* a visible entry, unless there is none */
    uint32_t marked_count;
    int heat_column; /* that says how hot a row of the first section is, or -1 */
} Outline;

/* Takes the table. */
Outline *outline_new(Table *table, bool folded);
void outline_free(Outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_free)

/* Gives the folds, marks and cursor of `old` to the rows that stand for the same things. */
void outline_inherit(Outline *outline, const Outline *old);

static inline bool outline_has_children(const Outline *outline, uint32_t entry) {
    return outline->entries[entry].end > entry + 1;
}
/* The index in `visible` of an entry, or of the fold that hides it. */
uint32_t outline_position(const Outline *outline, uint32_t entry);
double outline_heat(const Outline *outline, uint32_t entry);

/* Puts the cursor on an entry, and unfolds what hides it. */
void outline_go_to(Outline *outline, uint32_t entry);
/* False at the end of the list. */
bool outline_move(Outline *outline, int distance);

void outline_fold(Outline *outline, uint32_t entry, bool folded);
void outline_unfold_beneath(Outline *outline, uint32_t entry);
void outline_fold_all(Outline *outline);
/* Unfolds the rows that are at least this hot. */
void outline_unfold_hot(Outline *outline, double heat);

/* The hottest of the rows just beneath `parent`, which may be NO_ENTRY; NO_ENTRY for none. */
uint32_t outline_hottest_child(const Outline *outline, uint32_t parent);
/* Follows the hottest child for as long as it outweighs what its parent keeps for itself. */
uint32_t outline_hot_path_end(const Outline *outline, uint32_t entry);
/* The row nearest to what a target stands for, and of equals the hottest; NO_ENTRY for no rows. */
uint32_t outline_find_target(const Outline *outline, const Target *target);

bool outline_matches(const Outline *outline, uint32_t entry, const char *typed);
/* The next match after the cursor in a direction, or from it with 0; it wraps around. */
uint32_t outline_search(const Outline *outline, const char *typed, int direction);

/* A new mark removes those above and beneath it, so that no cost is in two marked rows. */
void outline_toggle_mark(Outline *outline, uint32_t entry);
void outline_unmark(Outline *outline);
/* The sum of a column of the first section over the marked rows; null if none has a number. */
Cell outline_marked_sum(const Outline *outline, unsigned column);
