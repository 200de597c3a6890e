/* Address ranges, each with a value: filled, sealed, then searched. Ranges may nest or coincide.
 * Start from `RangeTable table = {0}`. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t start, end;
} AddressRange;

typedef struct {
    uint64_t start, end;
    uint32_t value;
    uint32_t outer; /* how many entries back the nearest one is that ends later; 0 if none does */
} RangeEntry;

/* Once sealed, entries are in order of start, then in the order in which they were added. */
typedef struct {
    RangeEntry *at;
    uint32_t count, capacity;
} RangeTable;

/* An empty range is left out. */
void range_table_add(RangeTable *table, uint64_t start, uint64_t end, uint32_t value);
void range_table_seal(RangeTable *table);
void range_table_clear(RangeTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RangeTable, range_table_clear)

/* How many entries start at or before `address`. */
uint32_t range_table_rank(const RangeTable *table, uint64_t address);
/* The last entry that holds `address`, which is the innermost; or null. */
const RangeEntry *range_table_find(const RangeTable *table, uint64_t address);

static inline bool range_holds(AddressRange range, uint64_t address) {
    return address >= range.start && address < range.end;
}
