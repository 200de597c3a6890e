#include "collector/heap/own_code.h"

#include "collector/binary/symbols.h"

static const char *const runtime_libraries[] = {
    "libc.so",     "libc-",        "ld-",          "libpthread", "libstdc++",
    "libc++",      "libgfortran",  "libgomp",      "libomp",     "libiomp",
    "libgcc_s",    "libifcore",    "libasan",      "libtsan",    "libjemalloc",
    "libtcmalloc", "libtbbmalloc", "libptu-agent", NULL,
};

/* Templates of the standard library, and runtimes that were linked in, by their mangled names. */
static const char *const runtime_functions[] = {
    "_Znw",          "_Zna",      "_ZSt",      "_ZNSt",   "_ZNKSt", "_ZNSa", "_ZNSs",
    "_ZN9__gnu_cxx", "_gfortran", "_ZN5alloc", "__rust_", "__rdl_", NULL,
};

static bool starts_with_any(const char *text, const char *const *prefixes) {
    while (*prefixes && !g_str_has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes;
}

bool is_own_code(AddressSpace *space, uint64_t address) {
    const Mapping *code = address_space_find(space, address);
    if (!code || !code->executable)
        return false;
    g_autofree char *name = g_path_get_basename(code->path);
    if (starts_with_any(name, runtime_libraries))
        return false;
    Symbol symbol;
    return !code->binary ||
           !symbols_find_code(binary_symbols(code->binary), address - code->bias, &symbol) ||
           !starts_with_any(symbol.name, runtime_functions);
}
