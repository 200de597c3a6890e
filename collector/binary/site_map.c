#include "collector/binary/site_map.h"

/* The function itself is scope 0; the others are its inlined calls. */
typedef struct {
    Dwarf_Die die;
    uint32_t outer;
    Id function, inlined_at; /* 0 until they are needed */
} Scope;

struct SiteMap {
    Namer *namer;
    Unit *unit;
    GArray *scopes;
    RangeTable ranges; /* of scopes */
};

static void add_scopes(SiteMap *map, Dwarf_Die *parent, uint32_t outer, int depth) {
    FOR_EACH_CHILD (child, parent) {
        int tag = dwarf_tag(&child);
        uint32_t scope = outer;
        if (tag == DW_TAG_inlined_subroutine) {
            scope = map->scopes->len;
            g_array_append_val(map->scopes, ((Scope){.die = child, .outer = outer}));
            debug_info_add_ranges(map->namer->debug_info, &child, &map->ranges, scope);
        }
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            depth < DIE_DEPTH_LIMIT)
            add_scopes(map, &child, scope, depth + 1);
    }
}

SiteMap *site_map_new(Namer *namer, Id code_id) {
    const Code *code = &namer->experiment->codes.at[code_id];
    SiteMap *map = g_new0(SiteMap, 1);
    map->namer = namer;
    map->scopes = g_array_new(false, false, sizeof(Scope));
    g_array_append_val(map->scopes, ((Scope){.function = code->function}));
    if (namer->debug_info &&
        !(namer->experiment->functions.at[code->function].flags & FUNCTION_PLT))
        map->unit = debug_info_unit(namer->debug_info, code->address, true);
    Dwarf_Die function;
    if (map->unit && debug_info_function(namer->debug_info, map->unit, code->address, &function))
        add_scopes(map, &function, 0, 0);
    range_table_seal(&map->ranges);
    return map;
}

void site_map_free(SiteMap *map) {
    if (!map)
        return;
    g_array_unref(map->scopes);
    range_table_clear(&map->ranges);
    g_free(map);
}

bool site_map_has_lines(const SiteMap *map) {
    return map->unit && map->unit->line_count;
}

static Id add_site(const SiteMap *map, const Scope *scope, SourceLine line) {
    return experiment_add_site(map->namer->experiment,
                               (Site){scope->function, line.file, line.line, scope->inlined_at});
}

static const Scope *named_scope(SiteMap *map, uint32_t index) {
    Scope *scope = &g_array_index(map->scopes, Scope, index);
    if (scope->function)
        return scope;
    const Scope *outer = named_scope(map, scope->outer);
    Id function = namer_inlined_function(map->namer, map->unit, &scope->die);
    scope->function = function ?: outer->function;
    scope->inlined_at =
        function ? add_site(map, outer, debug_info_called_at(map->namer->debug_info, &scope->die))
                 : outer->inlined_at;
    return scope;
}

Id site_map_find(SiteMap *map, uint64_t address, uint64_t *end) {
    *end = UINT64_MAX;
    SourceLine line = map->unit ? debug_info_line(map->namer->debug_info, map->unit, address, end)
                                : (SourceLine){0};
    const RangeEntry *inlined = range_table_find(&map->ranges, address);
    uint32_t next = range_table_rank(&map->ranges, address);
    if (inlined)
        *end = MIN(*end, inlined->end);
    if (next < map->ranges.count)
        *end = MIN(*end, map->ranges.at[next].start);
    return add_site(map, named_scope(map, inlined ? inlined->value : 0), line);
}
