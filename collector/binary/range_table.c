#include "collector/binary/range_table.h"

void range_table_add(RangeTable *table, uint64_t start, uint64_t end, uint32_t value) {
    if (start >= end)
        return;
    if (table->count == table->capacity) {
        table->capacity = MAX(8, table->capacity * 2);
        table->at = g_renew(RangeEntry, table->at, table->capacity);
    }
    table->at[table->count++] = (RangeEntry){start, end, value, 0};
}

/* A radix sort: it is stable, and sorts a large library's symbols several times faster than
 * comparisons do, which matters while samples wait in the ring. */
static void sort_by_start(RangeTable *table) {
    uint64_t varying_bits = 0;
    bool sorted = true;
    for (uint32_t i = 1; i < table->count; i++) {
        varying_bits |= table->at[i].start ^ table->at[0].start;
        sorted &= table->at[i - 1].start <= table->at[i].start;
    }
    if (sorted)
        return;
    RangeEntry *from = table->at, *to = g_new(RangeEntry, table->count);
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (!(uint8_t)(varying_bits >> shift))
            continue;
        uint32_t places[257] = {};
        for (uint32_t i = 0; i < table->count; i++)
            places[(uint8_t)(from[i].start >> shift) + 1]++;
        for (unsigned digit = 0; digit < 256; digit++)
            places[digit + 1] += places[digit];
        for (uint32_t i = 0; i < table->count; i++)
            to[places[(uint8_t)(from[i].start >> shift)]++] = from[i];
        table->at = to;
        to = from;
        from = table->at;
    }
    table->capacity = table->count;
    g_free(to);
}

/* The first of `entry` and those outside it that ends after `address`. */
static const RangeEntry *ending_after(const RangeEntry *entry, uint64_t address) {
    while (entry->end <= address && entry->outer)
        entry -= entry->outer;
    return entry->end > address ? entry : nullptr;
}

void range_table_seal(RangeTable *table) {
    sort_by_start(table);
    for (uint32_t i = 1; i < table->count; i++) {
        RangeEntry *entry = &table->at[i];
        const RangeEntry *outer = ending_after(entry - 1, entry->end);
        entry->outer = outer ? entry - outer : 0;
    }
}

void range_table_clear(RangeTable *table) {
    g_free(table->at);
    *table = (RangeTable){};
}

uint32_t range_table_rank(const RangeTable *table, uint64_t address) {
    uint32_t low = 0, high = table->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (table->at[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const RangeEntry *range_table_find(const RangeTable *table, uint64_t address) {
    uint32_t rank = range_table_rank(table, address);
    return rank ? ending_after(&table->at[rank - 1], address) : nullptr;
}
