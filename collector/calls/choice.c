#include "collector/calls/choice.h"

#include <string.h>

#include "collector/binary/symbol_name.h"
#include "collector/binary/symbols.h"
#include "collector/calls/plan.h"
#include "common/known_names.h"
#include "common/name_parts.h"

struct Choice {
    char **modules, **functions;
    GHashTable *matched; /* those of the patterns, by address */
};

Choice *choice_new(const CollectOptions *options) {
    Choice choice = {options->counted_modules, options->counted_functions,
                     g_hash_table_new(nullptr, nullptr)};
    return g_memdup2(&choice, sizeof choice);
}

void choice_free(Choice *choice) {
    if (!choice)
        return;
    g_hash_table_unref(choice->matched);
    g_free(choice);
}

static bool match_any(Choice *choice, const char *name) {
    bool found = false;
    for (char **pattern = choice->functions; *pattern; pattern++)
        if (typed_name_matches(*pattern, name)) {
            g_hash_table_add(choice->matched, *pattern);
            found = true;
        }
    return found;
}

bool choice_takes_module(Choice *choice, const char *path, bool program) {
    if (!choice->modules)
        return program;
    bool found = false;
    for (char **pattern = choice->modules; *pattern; pattern++)
        if (typed_name_matches(*pattern, path) || typed_module_matches(*pattern, path, ".")) {
            g_hash_table_add(choice->matched, *pattern);
            found = true;
        }
    return found;
}

static bool takes_symbol(Choice *choice, const char *symbol) {
    g_autofree char *name = symbol_source_name(symbol), *bare = name_bare(name);
    bool found = match_any(choice, symbol);
    found |= match_any(choice, name);
    for (const char *rest = bare; rest; rest = name_after_scope(rest))
        found |= match_any(choice, rest);
    if (g_str_has_suffix(name, "_")) { /* as Fortran adds to a procedure outside modules */
        name[strlen(name) - 1] = '\0';
        found |= match_any(choice, name);
    }
    return found;
}

static bool takes_function(Choice *choice, Binary *binary, uint64_t address) {
    Symbols *symbols = binary_symbols(binary);
    Symbol symbol;
    if (!symbols_find_code(symbols, address, &symbol))
        return false;
    bool found = takes_symbol(choice, symbol.name);
    g_autoptr(GArray) aliases = symbols_aliases(symbols, &symbol);
    for (unsigned i = 0; i < aliases->len; i++) {
        const Symbol *alias = &g_array_index(aliases, Symbol, i);
        if (alias->index != symbol.index)
            found |= takes_symbol(choice, alias->name);
    }
    return found;
}

void choice_filter(Choice *choice, Binary *binary, GArray *entries) {
    if (!choice->functions)
        return;
    Entry *all = (Entry *)entries->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < entries->len; i++)
        if (takes_function(choice, binary, all[i].address))
            all[kept++] = all[i];
    g_array_set_size(entries, kept);
}

void choice_note_unmatched(const Choice *choice, Experiment *experiment) {
    for (char **pattern = choice->modules; pattern && *pattern; pattern++)
        if (!g_hash_table_contains(choice->matched, *pattern))
            experiment_note(experiment,
                            CALLS_NOTE "in '%s': no process had such a module when it started.",
                            *pattern);
    for (char **pattern = choice->functions; pattern && *pattern; pattern++)
        if (!g_hash_table_contains(choice->matched, *pattern))
            experiment_note(
                experiment, CALLS_NOTE "for '%s': it has no symbol in %s, or is always inlined.",
                *pattern, choice->modules ? "the chosen modules" : "the executable (see --module)");
}
