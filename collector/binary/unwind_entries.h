/* The ranges of the entries in `.eh_frame`. They bound the functions that have no symbol; libdw
 * gives only the range of a row. */
#pragma once

#include "collector/binary/binary.h"

/* Start from zeros and `binary`. */
typedef struct {
    Binary *binary;
    bool ready;
    AddressRange header; /* the linker's sorted table, if there is one... */
    RangeTable scanned;  /* ...and else all entries */
} UnwindEntries;

bool unwind_entries_find(UnwindEntries *entries, uint64_t address, AddressRange *range);
void unwind_entries_clear(UnwindEntries *entries);
