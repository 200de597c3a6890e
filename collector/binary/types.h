/* Copies types of DWARF into the experiment. */
#pragma once

#include "collector/binary/type_parts.h"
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
