/* Joins the machine loops that are copies of one loop of the source. */
#include "analyzer/code/code_index.h"

/* Code without lines has an address instead of a file and a line. There is no padding. */
typedef struct {
    uint64_t address;
    uint32_t function, file, line, outer;
} Identity;

/* A statement's copy in one frame, directly within one machine loop. */
typedef struct {
    const Routine *routine;
    const Statement *statement;
    uint32_t function, inlined_at;
    uint64_t around;
} Sibling;

typedef struct {
    CodeIndex *index;
    GHashTable *keys;     /* by Identity */
    GHashTable *siblings; /* the machine loop, by Sibling */
} Joiner;

static GHashTable *table_by_bytes(void) {
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                 nullptr);
}

static uint32_t look_up(GHashTable *table, const void *key, size_t size) {
    g_autoptr(GBytes) bytes = g_bytes_new_static(key, size);
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, bytes));
}

static uint32_t intern_loop(Joiner *joiner, const Site *site, uint32_t outer, uint64_t address) {
    Identity identity = {site->line ? 0 : address, site->function, site->file, site->line, outer};
    uint32_t known = look_up(joiner->keys, &identity, sizeof identity);
    if (known)
        return known - 1;
    CodeIndex *index = joiner->index;
    SourceLoop loop = {.function = site->function,
                       .file = site->file,
                       .line = site->line,
                       .outer = outer,
                       .depth = outer == NO_KEY ? 1 : source_loop_at(index, outer)->depth + 1,
                       .address = address,
                       .copies = g_array_new(false, false, sizeof(LoopCopy))};
    if (outer != NO_KEY)
        source_loop_at(index, outer)->has_inner = true;
    g_array_append_val(index->loops, loop);
    g_hash_table_insert(joiner->keys, g_bytes_new(&identity, sizeof identity),
                        GUINT_TO_POINTER(index->loops->len));
    return index->loops->len - 1;
}

/* Statements nest as they are written, whatever the compiler unrolled or interchanged. */
static uint32_t intern_statement(Joiner *joiner, Site site, const Statement *statement,
                                 uint64_t address) {
    if (!statement)
        return NO_KEY;
    const Statement *outer = statement_around(&joiner->index->statements, &site, statement);
    site.line = statement->is.line;
    return intern_loop(joiner, &site, intern_statement(joiner, site, outer, address), address);
}

static uint32_t key_of_loop(Joiner *joiner, const Routine *routine, uint32_t loop) {
    const Loop *machine = &routine->nest->loops[loop];
    const Placement *placement = &routine->placements[loop];
    const Placement *parent = &routine->placements[machine->parent];
    if (placement->joined)
        return parent->key;
    uint64_t address = routine->graph->addresses[routine->graph->blocks[machine->header].first];
    const Site *site = &placement->site;
    bool nested = machine->parent && sites_share_frame(&parent->site, site);
    if (nested && parent->site.line == site->line)
        return intern_loop(joiner, site, parent->key, address);
    if (placement->statement)
        return intern_statement(joiner, *site, placement->statement, address);
    const Statement *around = statement_at(&joiner->index->statements, site);
    if (nested && (!around || !parent->statement))
        return intern_loop(joiner, site, parent->key, address);
    return intern_loop(joiner, site, intern_statement(joiner, *site, around, address), address);
}

static void join_routine(Joiner *joiner, Routine *routine) {
    routine->placements[0].key = NO_KEY;
    for (uint32_t loop = 1; loop < routine->nest->loop_count; loop++) {
        Placement *placement = &routine->placements[loop];
        uint32_t parent = routine->nest->loops[loop].parent;
        placement->key = key_of_loop(joiner, routine, loop);
        g_array_append_vals(source_loop_at(joiner->index, placement->key)->copies,
                            &(LoopCopy){routine, loop}, 1);
        if (parent && !placement->joined)
            source_loop_at(joiner->index, routine->placements[parent].key)->has_inner = true;
        Sibling sibling = {routine, placement->statement, placement->site.function,
                           placement->site.inlined_at, parent};
        if (placement->statement && routine->nest->loops[loop].end == loop + 1)
            g_hash_table_insert(joiner->siblings, g_bytes_new(&sibling, sizeof sibling),
                                GUINT_TO_POINTER(loop));
    }
}

/* The last few iterations of a vectorised or unrolled loop are often straight code after it. */
static uint32_t loop_with_remainder(const Joiner *joiner, const Spot *spot) {
    const Site *sites = joiner->index->experiment->sites.at;
    Id id = spot->routine->sites[spot->instruction];
    for (unsigned depth = 0; id && depth < MAX_LOOP_DEPTH; id = sites[id].inlined_at, depth++) {
        const Statement *statement = statement_at(&joiner->index->statements, &sites[id]);
        if (!statement || sites[id].line <= statement->is.line)
            continue;
        Sibling sibling = {spot->routine, statement, sites[id].function, sites[id].inlined_at,
                           spot->loop};
        uint32_t loop = look_up(joiner->siblings, &sibling, sizeof sibling);
        if (loop)
            return loop;
    }
    return spot->loop;
}

void code_index_join_loops(CodeIndex *index) {
    g_autoptr(GHashTable) keys = table_by_bytes();
    g_autoptr(GHashTable) siblings = table_by_bytes();
    Joiner joiner = {index, keys, siblings};
    for (guint i = 0; i < index->routines->len; i++)
        join_routine(&joiner, index->routines->pdata[i]);
    for (Spot *spot = index->spots; spot < index->spots + index->experiment->locations.count;
         spot++)
        if (spot->routine)
            spot->loop = loop_with_remainder(&joiner, spot);
}
