/* From what the linker calls a symbol to what the programmer calls it. */
#pragma once

typedef enum {
    SYMBOL_COLD = 1 << 0,     /* the rarely run part of another symbol's code */
    SYMBOL_OUTLINED = 1 << 1, /* made by the compiler from an OpenMP construct */
    SYMBOL_TWIN = 1 << 2,     /* clang's second function for one construct, called by the first */
} SymbolTrait;

unsigned symbol_traits(const char *symbol);

/* The name in the source: demangled, and without a version or the suffixes of clones and parts.
 * It is "" for the OpenMP bodies of older clang, whose symbols do not tell where they are from. */
char *symbol_source_name(const char *symbol);
/* The symbol of which `symbol` is the cold part, or null. */
char *symbol_hot_part(const char *symbol);
