/* Finds the global and static variables of one module in its DWARF, which has no index of them. */
#pragma once

#include "collector/binary/namer.h"
#include "collector/binary/types.h"

typedef struct Variables Variables;

/* For use once the module's code has been named: the units read for that are searched first. */
Variables *variables_new(Namer *namer);
void variables_free(Variables *variables);

Types *variables_types(Variables *variables);
/* Fills in a Variable's name and type. */
void variables_name(Variables *variables, Id variable);
/* The type of the variable that holds `address`, and the offset in it. Appends its name. */
bool variables_find(Variables *variables, uint64_t address, Dwarf_Die *type, uint64_t *offset,
                    GString *name);
