/* A binary's DWARF, indexed by address. Only the units that are asked about are read. */
#pragma once

#include "collector/binary/binary.h"
#include "collector/binary/die.h"

typedef struct DebugInfo DebugInfo;

/* How deep the search for a unit's functions has gone. */
typedef enum { REACH_NAMESPACES, REACH_FUNCTIONS, REACH_CLASSES } Reach;

/* A compilation unit. */
typedef struct {
    Dwarf_Die top;  /* in the binary; it has the line table */
    Dwarf_Die root; /* has the children: `top`, or its other half in a `.dwo` file */
    Dwarf_Lines *lines;
    size_t line_count;
    RangeTable functions;  /* values are indexes into... */
    GArray *function_dies; /* ...this array of Dwarf_Die */
    GHashTable *instances; /* from a function's origin to the address of a copy's code */
    Reach reach;
    /* The lines of functions that the linker discarded lie from address 0 up to here. libdw mixes
     * them with those of any real code there, which therefore gets none. */
    uint64_t discarded_end;
} Unit;

typedef struct {
    Id file; /* a string */
    uint32_t line;
} SourceLine;

/* null if the binary has no DWARF. Paths become strings of `experiment`. */
DebugInfo *debug_info_new(Binary *binary, Experiment *experiment);
void debug_info_free(DebugInfo *info);

/* The unit with the code at `address`, or null. With `read` false, only one that has been read. */
Unit *debug_info_unit(DebugInfo *info, uint64_t address, bool read);
/* The Units that have been read. */
const GPtrArray *debug_info_units(const DebugInfo *info);
/* The function, not inlined, with the code at `address`. */
bool debug_info_function(DebugInfo *info, Unit *unit, uint64_t address, Dwarf_Die *function);
/* Adds the ranges of the code of `die`, less those that the linker discarded. */
void debug_info_add_ranges(const DebugInfo *info, Dwarf_Die *die, RangeTable *table,
                           uint32_t value);

/* The line of the instruction at `address`. It holds at least up to `*end`. */
SourceLine debug_info_line(DebugInfo *info, Unit *unit, uint64_t address, uint64_t *end);
/* The first of the lines that begin at `address`: at a function's entry, the line that opens it. */
SourceLine debug_info_first_line(DebugInfo *info, Unit *unit, uint64_t address);
SourceLine debug_info_declared_at(DebugInfo *info, Dwarf_Die *die);
SourceLine debug_info_called_at(DebugInfo *info, Dwarf_Die *inlined);

/* False for what stands directly in its unit. */
bool debug_info_parent(DebugInfo *info, Dwarf_Die *die, Dwarf_Die *parent);
/* The name with its namespaces, classes, modules and functions before it: `grid::step::inner`. */
char *debug_info_full_name(DebugInfo *info, Dwarf_Die *die);
