#include "collector/binary/site_map.h"

/* The function itself, or one of its inlined calls. Each is read when an address leads into it. */
typedef struct {
    Dwarf_Die die;
    Id function, inlined_at; /* 0 until it has been read */
    RangeTable calls;        /* values are indexes of scopes */
} Scope;

struct SiteMap {
    Namer *namer;
    Unit *unit;
    GPtrArray *scopes; /* the function's own is the first */
};

static void scope_free(void *scope) {
    range_table_clear(&((Scope *)scope)->calls);
    g_free(scope);
}

static Scope *add_scope(SiteMap *map, Scope scope) {
    Scope *added = g_memdup2(&scope, sizeof scope);
    g_ptr_array_add(map->scopes, added);
    return added;
}

static void add_calls(SiteMap *map, Scope *scope, Dwarf_Die *block, int depth) {
    FOR_EACH_CHILD (child, block) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine) {
            debug_info_add_ranges(map->namer->debug_info, &child, &scope->calls, map->scopes->len);
            add_scope(map, (Scope){.die = child});
        } else if (tag == DW_TAG_lexical_block && depth < DIE_DEPTH_LIMIT) {
            add_calls(map, scope, &child, depth + 1);
        }
    }
}

static void read_calls(SiteMap *map, Scope *scope) {
    add_calls(map, scope, &scope->die, 0);
    range_table_seal(&scope->calls);
}

SiteMap *site_map_new(Namer *namer, Id code_id) {
    const Code *code = &namer->experiment->codes.at[code_id];
    DebugInfo *info = namer->debug_info;
    SiteMap *map = g_new(SiteMap, 1);
    *map = (SiteMap){namer, .scopes = g_ptr_array_new_with_free_func(scope_free)};
    Scope *scope = add_scope(map, (Scope){.function = code->function});
    if (info && !(namer->experiment->functions.at[code->function].flags & FUNCTION_PLT))
        map->unit = debug_info_unit(info, code->address, true);
    if (map->unit && debug_info_function(info, map->unit, code->address, &scope->die))
        read_calls(map, scope);
    return map;
}

void site_map_free(SiteMap *map) {
    if (!map)
        return;
    g_ptr_array_unref(map->scopes);
    g_free(map);
}

bool site_map_has_lines(const SiteMap *map) {
    return map->unit && map->unit->line_count;
}

static Id add_site(const SiteMap *map, const Scope *scope, SourceLine line) {
    return experiment_add_site(map->namer->experiment,
                               (Site){scope->function, line.file, line.line, scope->inlined_at});
}

static void read_inlined(SiteMap *map, Scope *scope, const Scope *caller) {
    Id function = namer_inlined_function(map->namer, map->unit, &scope->die);
    scope->function = function ?: caller->function;
    scope->inlined_at =
        function ? add_site(map, caller, debug_info_called_at(map->namer->debug_info, &scope->die))
                 : caller->inlined_at;
    read_calls(map, scope);
}

Id site_map_find(SiteMap *map, uint64_t address, uint64_t *end) {
    *end = UINT64_MAX;
    SourceLine line = map->unit ? debug_info_line(map->namer->debug_info, map->unit, address, end)
                                : (SourceLine){};
    for (const Scope *scope = map->scopes->pdata[0];;) {
        uint32_t next = range_table_rank(&scope->calls, address);
        if (next < scope->calls.count)
            *end = MIN(*end, scope->calls.at[next].start);
        const RangeEntry *call = range_table_find(&scope->calls, address);
        if (!call)
            return add_site(map, scope, line);
        *end = MIN(*end, call->end);
        Scope *inner = map->scopes->pdata[call->value];
        if (!inner->function)
            read_inlined(map, inner, scope);
        scope = inner;
    }
}
