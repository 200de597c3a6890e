#include "collector/binary/variables.h"

#include "collector/binary/symbol_name.h"

enum {
    PIECE_LIMIT = 64,
    /* A variable that DWARF does not describe would have all of it searched. */
    SEARCHED_BYTES_LIMIT = 32 << 20,
};

typedef struct {
    Dwarf_Die die;
    StaticPiece piece;
} Described;

struct Variables {
    Namer *namer;
    GHashTable *defined;  /* from an address to a Described */
    GHashTable *declared; /* likewise from a symbol's name */
    GHashTable *classes;  /* from a bare name to a GArray of the Dwarf_Die that define one */
    Types types;
    unsigned read_units; /* how many of the units that the namer read have been searched */
    Dwarf_CU *searched;  /* the last of all units that has been */
    bool exhausted;
};

static TypeCompleter complete_type;

Variables *variables_new(Namer *namer) {
    Variables *variables = g_new0(Variables, 1);
    variables->namer = namer;
    variables->defined = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    variables->declared = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free);
    variables->classes =
        g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, (GDestroyNotify)g_array_unref);
    variables->types = types_new(namer->experiment, complete_type, variables);
    variables->exhausted = namer->debug_info_optional;
    return variables;
}

void variables_free(Variables *variables) {
    if (!variables)
        return;
    g_hash_table_unref(variables->defined);
    g_hash_table_unref(variables->declared);
    g_hash_table_unref(variables->classes);
    types_clear(&variables->types);
    g_free(variables);
}

Types *variables_types(Variables *variables) {
    return &variables->types;
}

static void insert_if_new(GHashTable *table, const void *key, Described described) {
    if (!g_hash_table_contains(table, key))
        g_hash_table_insert(table, (void *)key, g_memdup2(&described, sizeof described));
}

static void index_variable(Variables *variables, Dwarf_Die *die, bool in_c_scope) {
    StaticPiece pieces[PIECE_LIMIT];
    /* A common block lies where its first member does. */
    Dwarf_Die placed = *die;
    if (dwarf_tag(die) == DW_TAG_common_block)
        dwarf_child(die, &placed);
    size_t count = die_static_pieces(&placed, pieces, PIECE_LIMIT);
    for (size_t i = 0; i < count; i++)
        insert_if_new(variables->defined, GSIZE_TO_POINTER(pieces[i].address),
                      (Described){*die, pieces[i]});
    if (dwarf_tag(die) != DW_TAG_common_block &&
        (!dwarf_hasattr(die, DW_AT_declaration) || !dwarf_hasattr(die, DW_AT_external)))
        return;
    const char *symbol = die_linkage_name(die) ?: in_c_scope ? dwarf_diename(die) : nullptr;
    if (symbol)
        insert_if_new(variables->declared, symbol, (Described){.die = *die});
}

static void index_class(Variables *variables, Dwarf_Die *die) {
    const char *name = dwarf_hasattr(die, DW_AT_declaration) ? nullptr : dwarf_diename(die);
    if (!name)
        return;
    if (!g_hash_table_contains(variables->classes, name))
        g_hash_table_insert(variables->classes, (char *)name,
                            g_array_new(false, false, sizeof *die));
    g_array_append_vals(g_hash_table_lookup(variables->classes, name), die, 1);
}

static void index_scope(Variables *variables, Dwarf_Die *scope, int depth) {
    FOR_EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable || tag == DW_TAG_common_block)
            index_variable(variables, &child, !depth);
        if (tag_is_aggregate(tag))
            index_class(variables, &child);
        bool may_hold = tag == DW_TAG_namespace || tag == DW_TAG_module ||
                        tag == DW_TAG_lexical_block || tag == DW_TAG_subprogram ||
                        tag_is_aggregate(tag);
        if (may_hold && depth < DIE_DEPTH_LIMIT && !dwarf_hasattr(&child, DW_AT_declaration))
            index_scope(variables, &child, depth + 1);
    }
}

/* False when there is no more to search. */
static bool search_next_unit(Variables *variables) {
    const GPtrArray *units = debug_info_units(variables->namer->debug_info);
    if (variables->read_units < units->len) {
        index_scope(variables, &((Unit *)units->pdata[variables->read_units++])->root, 0);
        return true;
    }
    Dwarf_Die top, split;
    uint8_t type;
    variables->exhausted =
        variables->exhausted ||
        dwarf_get_units(binary_dwarf(variables->namer->binary), variables->searched,
                        &variables->searched, nullptr, &type, &top, &split) ||
        dwarf_dieoffset(&top) > SEARCHED_BYTES_LIMIT;
    if (!variables->exhausted)
        index_scope(variables, die_unit_root(type, &top, &split), 0);
    return !variables->exhausted;
}

/* Compilers describe a C++ class only in the unit with its constructor or its table of methods. In
 * C, two units may mean different structures by one name. */
static void complete_type(void *context, Dwarf_Die *type) {
    Variables *variables = context;
    DebugInfo *info = variables->namer->debug_info;
    g_autofree char *wanted = debug_info_full_name(info, type);
    for (unsigned tried = 0; die_language(type) != LANGUAGE_C;) {
        const GArray *found = g_hash_table_lookup(variables->classes, dwarf_diename(type));
        if (!found || tried == found->len) {
            if (!search_next_unit(variables))
                return;
            continue;
        }
        Dwarf_Die candidate = g_array_index(found, Dwarf_Die, tried++);
        g_autofree char *name = debug_info_full_name(info, &candidate);
        if (g_str_equal(name, wanted)) {
            *type = candidate;
            return;
        }
    }
}

/* The sampled code declares what it uses, which spares the search for the definition. */
static const Described *lookup(const Variables *variables, const Symbol *symbol) {
    Described *described =
        g_hash_table_lookup(variables->defined, GSIZE_TO_POINTER(symbol->range.start));
    if (described || !symbol->global)
        return described;
    Dwarf_Die type;
    described = g_hash_table_lookup(variables->declared, symbol->name);
    if (described && dwarf_tag(&described->die) == DW_TAG_common_block)
        return described;
    return described && die_link(&described->die, DW_AT_type, &type) &&
                   type_size(&type) == symbol->range.end - symbol->range.start
               ? described
               : nullptr;
}

static bool describe(Variables *variables, const Symbol *symbol, Described *described) {
    const Described *found = lookup(variables, symbol);
    while (!found && variables->namer->debug_info && search_next_unit(variables))
        found = lookup(variables, symbol);
    if (found)
        *described = *found;
    return found && dwarf_diename(&described->die);
}

static void append_name(const Variables *variables, Dwarf_Die *die, GString *name) {
    g_autofree char *full = debug_info_full_name(variables->namer->debug_info, die);
    g_string_replace(g_string_append(name, full), "(anonymous namespace)::", "", 0);
}

void variables_name(Variables *variables, Id id) {
    Types *types = &variables->types;
    Variable variable = types->experiment->variables.at[id];
    Symbol symbol;
    if (!symbols_find_data(variables->namer->symbols, variable.address, &symbol))
        return;
    g_autoptr(GString) name = g_string_new(nullptr);
    Described found;
    Dwarf_Die type;
    if (!describe(variables, &symbol, &found)) {
        g_autofree char *readable = symbol_source_name(symbol.name);
        g_string_append(name, readable);
    } else if (dwarf_tag(&found.die) == DW_TAG_common_block) {
        const char *block = dwarf_diename(&found.die);
        g_string_printf(name, "/%s/", g_str_equal(block, "__BLNK__") ? "" : block);
        variable.type = types_add_common_block(types, &found.die, variable.address, variable.size);
    } else {
        append_name(variables, &found.die, name);
        if (die_link(&found.die, DW_AT_type, &type) &&
            (!found.piece.size || type_narrow(&type, found.piece.offset, found.piece.size, name)))
            variable.type = types_add(types, &type);
    }
    variable.name = experiment_add_string(types->experiment, name->str);
    *experiment_amend_variable(types->experiment, id) = variable;
}

bool variables_find(Variables *variables, uint64_t address, Dwarf_Die *type, uint64_t *offset,
                    GString *name) {
    Symbol symbol;
    Described found;
    if (!symbols_find_data(variables->namer->symbols, address, &symbol) ||
        !describe(variables, &symbol, &found) || !die_link(&found.die, DW_AT_type, type))
        return false;
    *offset = address - symbol.range.start + found.piece.offset;
    append_name(variables, &found.die, name);
    return true;
}
