/* The symbol table of a binary: its own full one, else its debug file's, else the dynamic one. */
#pragma once

#include "collector/binary/binary.h"

typedef struct {
    AddressRange range;
    const char *name; /* as the linker has it; lives as long as the binary */
    uint32_t index;
    bool global;
    bool resolver; /* its code only tells the loader which function the name stands for */
} Symbol;

Symbols *symbols_new(Binary *binary);
void symbols_free(Symbols *symbols);

/* The function or the variable that holds `address`. Of several names for it, this gives the one
 * that a programmer would write: `malloc`, not `__libc_malloc`. */
bool symbols_find_code(Symbols *symbols, uint64_t address, Symbol *symbol);
bool symbols_find_data(Symbols *symbols, uint64_t address, Symbol *symbol);

/* A Symbol for each name that starts where `function` does; none if its size is not listed. */
GArray *symbols_aliases(Symbols *symbols, const Symbol *function);
/* Switches `function` to its alias `name`, if it has that and it is as good. */
void symbols_prefer(Symbols *symbols, Symbol *function, const char *name);
/* The function that `name` means in the source file of `beside`. */
bool symbols_find_named(Symbols *symbols, const char *name, const Symbol *beside, Symbol *function);
/* All functions whose size is known, in order of address; aliases repeat a range. */
const RangeTable *symbols_functions(Symbols *symbols);
