/* Types of DWARF: their parts, and their copies in the experiment. */
#pragma once

#include "collector/binary/die.h"
#include "common/experiment/experiment.h"

/* Replaces a class that its unit only declares with its definition, if there is one. */
typedef void TypeCompleter(void *context, Dwarf_Die *type);

typedef struct {
    Experiment *experiment;
    TypeCompleter *complete;
    void *context;
    GHashTable *added; /* from the address of an entry to its Type */
} Types;

Types types_new(Experiment *experiment, TypeCompleter *complete, void *context);
void types_clear(Types *types);

/* Like type_peel(), and goes on from a declaration to the definition. */
bool types_resolve(const Types *types, Dwarf_Die *type);
/* Adds a type with all its parts, once. */
Id types_add(Types *types, Dwarf_Die *type);
/* Adds the layout of a Fortran common block of `size` bytes at `address`. */
Id types_add_common_block(Types *types, Dwarf_Die *block, uint64_t address, uint64_t size);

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
