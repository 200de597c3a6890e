#include "collector/heap/own_code.h"

#include "collector/binary/symbols.h"
#include "common/known_names.h"

/* Templates of the standard library, and runtimes that were linked in, by their mangled names. */
static const char *const runtime_functions[] = {
    "_Znw*",          "_Zna*",      "_ZSt*",      "_ZNSt*",   "_ZNKSt*", "_ZNSa*", "_ZNSs*",
    "_ZN9__gnu_cxx*", "_gfortran*", "_ZN5alloc*", "__rust_*", "__rdl_*", nullptr,
};

/* But this of std::thread only calls the program's function, which is often inlined into it. */
#define THREAD_BODY "*E6_M_runEv*"

bool is_own_code(AddressSpace *space, uint64_t address) {
    const Mapping *code = address_space_find(space, address);
    if (!code || !code->executable)
        return false;
    if (is_runtime_library(path_last_part(code->path)))
        return false;
    Symbol symbol;
    return !code->binary ||
           !symbols_find_code(binary_symbols(code->binary), address - code->bias, &symbol) ||
           !name_matches(symbol.name, runtime_functions) ||
           name_matches_pattern(symbol.name, THREAD_BODY);
}
