/* What DWARF says of a type and its parts. */
#pragma once

#include <glib.h>

#include "collector/binary/die.h"
#include "common/experiment/type_records.h"

enum { DIMENSION_LIMIT = 32 };

typedef struct {
    uint64_t count; /* 0 if unknown */
    int64_t lower_bound;
} Dimension;

/* Sees through typedefs and qualifiers. False for `void`. */
bool type_peel(Dwarf_Die *type);
/* 0 if it is not a constant. */
uint64_t type_size(Dwarf_Die *type);
/* A Fortran array that is allocatable or a pointer: a record that starts with the data's address.
 */
bool type_is_descriptor(Dwarf_Die *type);
/* Narrows `type` to its outermost part that is just the `size` bytes at `offset`, or a descriptor
 * that starts there, and appends the way to it, such as `[2].next`. False if there is none. */
bool type_narrow(Dwarf_Die *type, uint64_t offset, uint64_t size, GString *path);
/* Narrows a structure to the member at its start, and appends its name. */
bool type_first_member(Dwarf_Die *type, GString *path);
/* Of a member that is the standard library's own affair. */
bool is_library_name(const char *name);
/* Gives the rank of an array. */
unsigned type_dimensions(Dwarf_Die *array, Dimension dimensions[DIMENSION_LIMIT]);
/* False for what has no fixed place in its owner: a static member, a virtual base, a method. */
bool type_member_place(Dwarf_Die *die, Dwarf_Die *type, Member *member);
