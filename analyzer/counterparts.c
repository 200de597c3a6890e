#include "analyzer/counterparts.h"

#include "analyzer/cell_format.h"

#include <string.h>

#include "common/arithmetic.h"

struct Counterparts {
    const Profile *profiles[VERSION_COUNT];
    const char *renamed[VERSION_COUNT]; /* the one program that the other profile lacks, or null */
    int64_t *line_shifts;               /* by old function: how far it has moved */
};

static const char *find_renamed_program(const Profile *profile, const Profile *other) {
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (Id module = 1; module < other->experiment->modules.count; module++)
        g_hash_table_add(known, (char *)profile_module_name(other, module));
    const char *renamed = nullptr;
    for (Id module = 1; module < profile->experiment->modules.count; module++) {
        const char *name = profile_module_name(profile, module);
        if (!profile->experiment->modules.at[module].program ||
            !g_hash_table_add(known, (char *)name))
            continue;
        if (renamed)
            return nullptr;
        renamed = name;
    }
    return renamed;
}

static void append_module(GString *key, const Counterparts *counterparts, Version version,
                          const char *name) {
    const char *suffix = strstr(name, ".so.");
    if (counterparts->renamed[!version] && !g_strcmp0(name, counterparts->renamed[version]))
        g_string_append(key, "[program]");
    else
        g_string_append_len(key, name, suffix ? suffix - name : -1);
}

static int compare_lines(const void *first, const void *second) {
    const Function *a = *(Function *const *)first, *b = *(Function *const *)second;
    return ORDER(a->line, b->line);
}

/* An array of functions, in order of line, for each module, name and kind. */
static GHashTable *group_namesakes(const Counterparts *counterparts, Version version) {
    const Profile *profile = counterparts->profiles[version];
    GHashTable *groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GString) key = g_string_new(nullptr);
    FOR_EACH_RECORD (function, profile->experiment->functions) {
        if (!function->line)
            continue;
        g_string_printf(key, "%s\n%d\n", experiment_text(profile->experiment, function->name),
                        function->flags & FUNCTION_OUTLINED);
        append_module(key, counterparts, version, profile_module_name(profile, function->module));
        if (!g_hash_table_contains(groups, key->str))
            g_hash_table_insert(groups, g_strdup(key->str), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(groups, key->str), function);
    }
    return groups;
}

/* Namesakes pair up in order of line, if there are as many as before. */
static void find_line_shifts(Counterparts *counterparts) {
    const Experiment *old = counterparts->profiles[OLD]->experiment;
    counterparts->line_shifts = g_new0(int64_t, old->functions.count);
    g_autoptr(GHashTable) old_groups = group_namesakes(counterparts, OLD);
    g_autoptr(GHashTable) new_groups = group_namesakes(counterparts, NEW);
    GHashTableIter groups;
    g_hash_table_iter_init(&groups, old_groups);
    for (void *key, *group; g_hash_table_iter_next(&groups, &key, &group);) {
        GPtrArray *before = group, *after = g_hash_table_lookup(new_groups, key);
        if (!after || after->len != before->len)
            continue;
        g_ptr_array_sort(before, compare_lines);
        g_ptr_array_sort(after, compare_lines);
        for (unsigned i = 0; i < before->len; i++) {
            const Function *from = before->pdata[i], *to = after->pdata[i];
            counterparts->line_shifts[ID_OF(from, old->functions)] = (int64_t)to->line - from->line;
        }
    }
}

Counterparts *counterparts_new(const Profile *old, const Profile *new) {
    Counterparts *counterparts = g_new(Counterparts, 1);
    *counterparts =
        (Counterparts){.profiles = {old, new},
                       .renamed = {find_renamed_program(old, new), find_renamed_program(new, old)}};
    find_line_shifts(counterparts);
    return counterparts;
}

void counterparts_free(Counterparts *counterparts) {
    if (counterparts)
        g_free(counterparts->line_shifts);
    g_free(counterparts);
}

static void append_cell(GString *key, const Counterparts *counterparts, Version version,
                        const char *column, const Row *row, Cell cell) {
    const Experiment *experiment = counterparts->profiles[version]->experiment;
    const Function *function = &experiment->functions.at[row->target.function];
    bool in_own_file = row->target.function && row->target.file == function->file;
    if (!strcmp(column, "function") && row->target.function)
        g_string_append(key, experiment_text(experiment, function->name));
    else if (!strcmp(column, "module") && cell_is_text(cell))
        append_module(key, counterparts, version, cell.text);
    else if (cell.type == CELL_PATH)
        g_string_append(key, in_own_file ? "" : path_last_part(cell.text));
    else if (!strcmp(column, "line") && cell.type == CELL_ID && in_own_file && version == OLD)
        g_string_append(
            key, FORMATTED(cell_id(cell.number + counterparts->line_shifts[row->target.function])));
    else
        g_string_append(key, cell_is_text(cell) ? cell.text : FORMATTED(cell));
}

char *counterparts_key(const Counterparts *counterparts, Version version, const Table *table,
                       const Row *row) {
    GString *key = g_string_new(nullptr);
    for (unsigned i = 0; i < table->column_count; i++) {
        if (!(table->columns[i].flags & COLUMN_KEY))
            continue;
        append_cell(key, counterparts, version, table->columns[i].name, row, row->cells[i]);
        g_string_append_c(key, '\n');
    }
    return g_string_free(key, false);
}
