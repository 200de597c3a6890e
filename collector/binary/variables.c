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
    unsigned read_units;  /* how many of the units that the namer read have been searched */
    Dwarf_CU *searched;   /* the last of all units that has been */
    bool exhausted;
};

Variables *variables_new(Namer *namer) {
    Variables *variables = g_new0(Variables, 1);
    variables->namer = namer;
    variables->defined = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    variables->declared = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    variables->exhausted = namer->debug_info_optional;
    return variables;
}

void variables_free(Variables *variables) {
    if (!variables)
        return;
    g_hash_table_unref(variables->defined);
    g_hash_table_unref(variables->declared);
    g_free(variables);
}

static void insert_if_new(GHashTable *table, const void *key, Described described) {
    if (!g_hash_table_contains(table, key))
        g_hash_table_insert(table, (void *)key, g_memdup2(&described, sizeof described));
}

static void index_variable(Variables *variables, Dwarf_Die *die, bool in_c_scope) {
    StaticPiece pieces[PIECE_LIMIT];
    size_t count = die_static_pieces(die, pieces, PIECE_LIMIT);
    for (size_t i = 0; i < count; i++)
        insert_if_new(variables->defined, GSIZE_TO_POINTER(pieces[i].address),
                      (Described){*die, pieces[i]});
    if (!dwarf_hasattr(die, DW_AT_declaration) || !dwarf_hasattr(die, DW_AT_external))
        return;
    const char *symbol = die_linkage_name(die) ?: in_c_scope ? dwarf_diename(die) : NULL;
    if (symbol)
        insert_if_new(variables->declared, symbol, (Described){.die = *die});
}

static void index_scope(Variables *variables, Dwarf_Die *scope, int depth) {
    FOR_EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable || tag == DW_TAG_common_block)
            index_variable(variables, &child, !depth);
        bool may_hold = tag == DW_TAG_namespace || tag == DW_TAG_module ||
                        tag == DW_TAG_lexical_block || tag == DW_TAG_subprogram ||
                        die_is_aggregate(&child);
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
                        &variables->searched, NULL, &type, &top, &split) ||
        dwarf_dieoffset(&top) > SEARCHED_BYTES_LIMIT;
    if (!variables->exhausted)
        index_scope(variables, type == DW_UT_skeleton && split.addr ? &split : &top, 0);
    return !variables->exhausted;
}

/* The sampled code declares what it uses, which spares the search for the definition. */
static const Described *lookup(const Variables *variables, const Symbol *symbol) {
    Described *described =
        g_hash_table_lookup(variables->defined, GSIZE_TO_POINTER(symbol->range.start));
    if (described || !symbol->global)
        return described;
    Dwarf_Die type;
    described = g_hash_table_lookup(variables->declared, symbol->name);
    return described && die_link(&described->die, DW_AT_type, &type) &&
                   type_size(&type) == symbol->range.end - symbol->range.start
               ? described
               : NULL;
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

void variables_name(Variables *variables, Types *types, Id id) {
    Variable variable = types->experiment->variables.at[id];
    Symbol symbol;
    if (!symbols_find_data(variables->namer->symbols, variable.address, &symbol))
        return;
    g_autoptr(GString) name = g_string_new(NULL);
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
