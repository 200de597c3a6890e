#include "collector/calls/choice.h"

#include <fnmatch.h>
#include <string.h>

#include "collector/binary/symbol_name.h"
#include "collector/binary/symbols.h"
#include "collector/calls/plan.h"
#include "common/name_parts.h"

struct Choice {
    char **modules, **functions;
    GHashTable *matched; /* those of the patterns, by address */
};

Choice *choice_new(const CollectOptions *options) {
    Choice choice = {options->counted_modules, options->counted_functions,
                     g_hash_table_new(NULL, NULL)};
    return g_memdup2(&choice, sizeof choice);
}

void choice_free(Choice *choice) {
    if (!choice)
        return;
    g_hash_table_unref(choice->matched);
    g_free(choice);
}

static bool match_any(Choice *choice, char **patterns, const char *name) {
    bool found = false;
    for (char **pattern = patterns; *pattern; pattern++)
        if (!strcmp(*pattern, name) || !fnmatch(*pattern, name, 0)) {
            g_hash_table_add(choice->matched, *pattern);
            found = true;
        }
    return found;
}

bool choice_takes_module(Choice *choice, const char *path, bool program) {
    if (!choice->modules)
        return program;
    bool found = match_any(choice, choice->modules, path);
    /* libz.so.1.2.13 goes by libz.so.1 and libz as well. */
    g_autofree char *name = g_path_get_basename(path);
    for (char *end = name + strlen(name); end; end = strrchr(name, '.')) {
        *end = '\0';
        found |= match_any(choice, choice->modules, name);
    }
    return found;
}

static bool takes_function(Choice *choice, Binary *binary, uint64_t address) {
    Symbol symbol;
    if (!symbols_find_code(binary_symbols(binary), address, &symbol))
        return false;
    g_autofree char *name = symbol_source_name(symbol.name);
    g_autofree char *bare = name_bare(name);
    bool found = match_any(choice, choice->functions, symbol.name);
    found |= match_any(choice, choice->functions, name);
    for (const char *rest = bare; rest; rest = name_after_scope(rest))
        found |= match_any(choice, choice->functions, rest);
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
