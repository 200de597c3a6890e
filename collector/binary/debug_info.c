#include "collector/binary/debug_info.h"

#include <string.h>

struct DebugInfo {
    Binary *binary;
    Experiment *experiment;
    Dwarf *dwarf;
    /* The code of the units that `.debug_aranges` lists, and of the rest, such as clang's. */
    RangeTable listed, unlisted; /* values are indexes into... */
    GArray *unit_offsets;        /* ...this array of Dwarf_Off */
    bool sought_unlisted;
    GHashTable *by_offset; /* to a Unit; null for one that is listed and has not been read */
    GHashTable *by_root;   /* from the Dwarf_CU of its `root` to a Unit */
    GPtrArray *units;
    GHashTable *paths;    /* from the address of libdw's text to a string's Id */
    GHashTable *children; /* from the address of an entry to a GArray of Dwarf_Die */
};

static void unit_free(void *pointer) {
    Unit *unit = pointer;
    range_table_clear(&unit->functions);
    g_array_unref(unit->function_dies);
    g_hash_table_unref(unit->instances);
    g_free(unit);
}

/* Linkers point what they discard at 0 or 1, or past all code. */
static bool is_live(const DebugInfo *info, uint64_t start) {
    return start > 1 && binary_has_code_at(info->binary, start);
}

void debug_info_add_ranges(const DebugInfo *info, Dwarf_Die *die, RangeTable *table,
                           uint32_t value) {
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (is_live(info, start))
            range_table_add(table, start, end, value);
}

static void index_listed_units(DebugInfo *info) {
    Dwarf_Aranges *aranges;
    size_t count = 0;
    if (dwarf_getaranges(info->dwarf, &aranges, &count))
        return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start;
        Dwarf_Word size;
        Dwarf_Off offset;
        if (dwarf_getarangeinfo(dwarf_onearange(aranges, i), &start, &size, &offset) ||
            !is_live(info, start))
            continue;
        range_table_add(&info->listed, start, start + size, info->unit_offsets->len);
        g_array_append_val(info->unit_offsets, offset);
        g_hash_table_insert(info->by_offset, GSIZE_TO_POINTER(offset), nullptr);
    }
    range_table_seal(&info->listed);
}

static void index_unlisted_units(DebugInfo *info) {
    info->sought_unlisted = true;
    size_t header_size;
    for (Dwarf_Off at = 0, next; !dwarf_next_unit(info->dwarf, at, &next, &header_size, nullptr,
                                                  nullptr, nullptr, nullptr, nullptr, nullptr);
         at = next) {
        Dwarf_Off offset = at + header_size;
        Dwarf_Die top;
        if (g_hash_table_contains(info->by_offset, GSIZE_TO_POINTER(offset)) ||
            !dwarf_offdie(info->dwarf, offset, &top))
            continue;
        debug_info_add_ranges(info, &top, &info->unlisted, info->unit_offsets->len);
        g_array_append_val(info->unit_offsets, offset);
    }
    range_table_seal(&info->unlisted);
}

DebugInfo *debug_info_new(Binary *binary, Experiment *experiment) {
    if (!binary_dwarf(binary))
        return nullptr;
    DebugInfo *info = g_new(DebugInfo, 1);
    *info = (DebugInfo){
        .binary = binary,
        .experiment = experiment,
        .dwarf = binary_dwarf(binary),
        .unit_offsets = g_array_new(false, false, sizeof(Dwarf_Off)),
        .by_offset = g_hash_table_new(nullptr, nullptr),
        .by_root = g_hash_table_new(nullptr, nullptr),
        .units = g_ptr_array_new_with_free_func(unit_free),
        .paths = g_hash_table_new(nullptr, nullptr),
        .children = g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_array_unref),
    };
    index_listed_units(info);
    return info;
}

void debug_info_free(DebugInfo *info) {
    if (!info)
        return;
    range_table_clear(&info->listed);
    range_table_clear(&info->unlisted);
    g_array_unref(info->unit_offsets);
    g_hash_table_unref(info->by_offset);
    g_hash_table_unref(info->by_root);
    g_ptr_array_unref(info->units);
    g_hash_table_unref(info->paths);
    g_hash_table_unref(info->children);
    g_free(info);
}

static void index_function(DebugInfo *info, Unit *unit, Dwarf_Die *function) {
    uint32_t first = unit->functions.count;
    debug_info_add_ranges(info, function, &unit->functions, unit->function_dies->len);
    if (unit->functions.count == first) {
        Dwarf_Addr start, end;
        if (!dwarf_lowpc(function, &start) && start <= 1 && !dwarf_highpc(function, &end))
            unit->discarded_end = MAX(unit->discarded_end, end + 1);
        return;
    }
    g_array_append_val(unit->function_dies, *function);
    if (dwarf_hasattr(function, DW_AT_abstract_origin))
        g_hash_table_insert(unit->instances, die_origin(function).addr,
                            GSIZE_TO_POINTER(unit->functions.at[first].start));
}

/* Most functions stand in a unit or a namespace, so the rest of the tree is walked only for one
 * that does not: a lambda, an OpenMP body, an internal procedure. */
static void index_functions(DebugInfo *info, Unit *unit, Dwarf_Die *scope, bool local, int depth) {
    FOR_EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        bool function = tag == DW_TAG_subprogram;
        if (function)
            index_function(info, unit, &child);
        bool enter = function || tag == DW_TAG_lexical_block ? unit->reach >= REACH_FUNCTIONS
                     : tag_is_aggregate(tag) ? local || unit->reach >= REACH_CLASSES
                                             : tag == DW_TAG_namespace || tag == DW_TAG_module;
        if (enter && depth < DIE_DEPTH_LIMIT)
            index_functions(info, unit, &child, local || function, depth + 1);
    }
}

static void index_unit(DebugInfo *info, Unit *unit) {
    range_table_clear(&unit->functions);
    g_array_set_size(unit->function_dies, 0);
    index_functions(info, unit, &unit->root, false, 0);
    range_table_seal(&unit->functions);
}

static Unit *read_unit(DebugInfo *info, Dwarf_Off offset) {
    Dwarf_Die top, split = {};
    uint8_t type;
    if (!dwarf_offdie(info->dwarf, offset, &top) ||
        dwarf_cu_info(top.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr))
        return nullptr;
    Unit *unit = g_new(Unit, 1);
    *unit = (Unit){.top = top,
                   .root = *die_unit_root(type, &top, &split),
                   .function_dies = g_array_new(false, false, sizeof(Dwarf_Die)),
                   .instances = g_hash_table_new(nullptr, nullptr)};
    if (dwarf_getsrclines(&unit->top, &unit->lines, &unit->line_count))
        unit->line_count = 0;
    index_unit(info, unit);
    g_ptr_array_add(info->units, unit);
    g_hash_table_insert(info->by_root, unit->root.cu, unit);
    g_hash_table_insert(info->by_offset, GSIZE_TO_POINTER(offset), unit);
    return unit;
}

Unit *debug_info_unit(DebugInfo *info, uint64_t address, bool read) {
    const RangeEntry *entry = range_table_find(&info->listed, address);
    if (!entry && read && !info->sought_unlisted)
        index_unlisted_units(info);
    if (!entry && !(entry = range_table_find(&info->unlisted, address)))
        return nullptr;
    Dwarf_Off offset = g_array_index(info->unit_offsets, Dwarf_Off, entry->value);
    Unit *unit = g_hash_table_lookup(info->by_offset, GSIZE_TO_POINTER(offset));
    return unit || !read ? unit : read_unit(info, offset);
}

const GPtrArray *debug_info_units(const DebugInfo *info) {
    return info->units;
}

bool debug_info_function(DebugInfo *info, Unit *unit, uint64_t address, Dwarf_Die *function) {
    while (unit->reach < REACH_CLASSES && !range_table_find(&unit->functions, address)) {
        unit->reach++;
        index_unit(info, unit);
    }
    const RangeEntry *entry = range_table_find(&unit->functions, address);
    if (entry)
        *function = g_array_index(unit->function_dies, Dwarf_Die, entry->value);
    return entry;
}

/* Distributions build in a folder that they give as relative; their paths stay so. */
static Id add_path(DebugInfo *info, Dwarf_Die *top, const char *path) {
    Id id = GPOINTER_TO_UINT(g_hash_table_lookup(info->paths, path));
    if (id || !path || g_str_equal(path, "???") || g_str_has_suffix(path, ">"))
        return id;
    const char *folder = die_text(top, DW_AT_comp_dir);
    bool absolute = *path == '/' || (folder && *folder == '/');
    g_autofree char *full = absolute
                                ? g_canonicalize_filename(path, *path == '/' ? nullptr : folder)
                                : g_strdup(path + (g_str_has_prefix(path, "./") ? 2 : 0));
    id = experiment_add_string(info->experiment, full);
    g_hash_table_insert(info->paths, (char *)path, GUINT_TO_POINTER(id));
    return id;
}

static uint64_t row_address(const Unit *unit, size_t row) {
    Dwarf_Addr address = UINT64_MAX;
    dwarf_lineaddr(dwarf_onesrcline(unit->lines, row), &address);
    return address;
}

/* How many rows begin at or before `address`. */
static size_t row_rank(const Unit *unit, uint64_t address) {
    size_t low = 0, high = unit->line_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (row_address(unit, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static SourceLine row_line(DebugInfo *info, Unit *unit, size_t row) {
    Dwarf_Line *line = dwarf_onesrcline(unit->lines, row);
    bool past_code = true;
    int number = 0;
    if (row_address(unit, row) < unit->discarded_end || dwarf_lineendsequence(line, &past_code) ||
        past_code || dwarf_lineno(line, &number))
        return (SourceLine){};
    return (SourceLine){add_path(info, &unit->top, dwarf_linesrc(line, nullptr, nullptr)), number};
}

SourceLine debug_info_line(DebugInfo *info, Unit *unit, uint64_t address, uint64_t *end) {
    size_t rank = row_rank(unit, address);
    *end = row_address(unit, rank);
    return rank ? row_line(info, unit, rank - 1) : (SourceLine){};
}

SourceLine debug_info_first_line(DebugInfo *info, Unit *unit, uint64_t address) {
    SourceLine first = {};
    for (size_t row = row_rank(unit, address - 1); !first.line && row_address(unit, row) == address;
         row++)
        first = row_line(info, unit, row);
    return first;
}

/* dwarf_decl_file() takes DWARF 5's file 0 for none, and fails on split units. */
static SourceLine line_in(DebugInfo *info, Dwarf_Die *die, unsigned file_attribute,
                          unsigned line_attribute) {
    SourceLine result = {.line = die_number(die, line_attribute, 0)};
    Dwarf_Attribute file;
    Dwarf_Word index;
    Dwarf_Die top;
    if (dwarf_formudata(dwarf_attr_integrate(die, file_attribute, &file), &index) ||
        dwarf_cu_info(file.cu, nullptr, nullptr, &top, nullptr, nullptr, nullptr, nullptr))
        return result;
    const Unit *unit = g_hash_table_lookup(info->by_root, file.cu);
    if (unit)
        top = unit->top;
    Dwarf_Files *files;
    if (!dwarf_getsrcfiles(&top, &files, nullptr))
        result.file = add_path(info, &top, dwarf_filesrc(files, index, nullptr, nullptr));
    return result;
}

SourceLine debug_info_declared_at(DebugInfo *info, Dwarf_Die *die) {
    return line_in(info, die, DW_AT_decl_file, DW_AT_decl_line);
}

SourceLine debug_info_called_at(DebugInfo *info, Dwarf_Die *inlined) {
    return line_in(info, inlined, DW_AT_call_file, DW_AT_call_line);
}

/* The child of `scope` that is `die` or holds it. Entries lie in memory in the tree's order. */
static bool child_towards(DebugInfo *info, Dwarf_Die *scope, const Dwarf_Die *die,
                          Dwarf_Die *found) {
    GArray *children = g_hash_table_lookup(info->children, scope->addr);
    if (!children) {
        children = g_array_new(false, false, sizeof(Dwarf_Die));
        FOR_EACH_CHILD (child, scope)
            g_array_append_val(children, child);
        g_hash_table_insert(info->children, scope->addr, children);
    }
    size_t low = 0, high = children->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (g_array_index(children, Dwarf_Die, middle).addr <= die->addr)
            low = middle + 1;
        else
            high = middle;
    }
    if (low)
        *found = g_array_index(children, Dwarf_Die, low - 1);
    return low;
}

bool debug_info_parent(DebugInfo *info, Dwarf_Die *die, Dwarf_Die *parent) {
    Dwarf_Die scope, child;
    if (!dwarf_diecu(die, &scope, nullptr, nullptr))
        return false;
    for (int depth = 0; depth < DIE_DEPTH_LIMIT && child_towards(info, &scope, die, &child);
         depth++, scope = child) {
        if (child.addr == die->addr) {
            *parent = scope;
            return depth > 0;
        }
    }
    return false;
}

static const char *scope_name(Dwarf_Die *scope, Dwarf_Die *inner) {
    const char *name = dwarf_diename(scope);
    if (name || dwarf_tag(scope) == DW_TAG_lexical_block)
        return name;
    if (dwarf_tag(scope) == DW_TAG_namespace)
        return "(anonymous namespace)";
    return g_str_has_prefix(dwarf_diename(inner) ?: "", "operator()") ? "{lambda}" : "{unnamed}";
}

char *debug_info_full_name(DebugInfo *info, Dwarf_Die *die) {
    GString *name = g_string_new(dwarf_diename(die));
    Dwarf_Die inner = die_declaration(die), scope;
    for (int depth = 0; depth < DIE_DEPTH_LIMIT && debug_info_parent(info, &inner, &scope);
         depth++, inner = die_declaration(&scope)) {
        const char *prefix = scope_name(&scope, &inner);
        if (prefix)
            g_string_prepend(g_string_prepend(name, "::"), prefix);
    }
    return g_string_free(name, false);
}
