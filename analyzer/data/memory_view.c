/* The `memory` view: the data that samples touched, by variable, field, cacheline, page or
 * function. */
#include "analyzer/data/fields.h"
#include "analyzer/data/footprints.h"
#include "analyzer/data/layout.h"
#include "analyzer/data/lifetimes.h"
#include "analyzer/data/line_rows.h"
#include "analyzer/data/sharing.h"
#include "analyzer/key_cells.h"
#include "analyzer/view.h"
#include "common/error.h"

typedef struct {
    const Selection *selection;
    const Profile *profile;
    const DataNames *names;
    Table *table;
    GArray *footprints; /* those that get a row */
} Report;

static const Column measures[] = {
    {"percent", "CPU time", COLUMN_LEADING | COLUMN_BAR | COLUMN_SUMMABLE},
    {"samples", "Samples", COLUMN_SUMMABLE},
    {"reads", "Reads", COLUMN_SUMMABLE | COLUMN_OPTIONAL},
    {"writes", "Writes", COLUMN_SUMMABLE | COLUMN_OPTIONAL},
    {"threads", "Threads", 0},
    {"cachelines", "Lines", COLUMN_OPTIONAL},
    {"pages", "Pages", COLUMN_OPTIONAL},
    {"avg_latency", "Latency", COLUMN_OPTIONAL},
    {"total_latency", "Total latency", COLUMN_SUMMABLE | COLUMN_OPTIONAL},
    {"llc_misses", "LLC misses", COLUMN_SUMMABLE | COLUMN_OPTIONAL},
};

/* Whether people can do without a column that says the same in every row. */
static bool is_constant(const Query *query, const Column *column) {
    return (query_is_by(query, "cacheline") && strcmp(column->name, "cachelines") == 0) ||
           ((query_is_by(query, "cacheline") || query_is_by(query, "page")) &&
            strcmp(column->name, "pages") == 0);
}

static void add_columns(Report *report, const Column *keys, size_t count) {
    table_add_columns(report->table, keys, count);
    for (const Column *column = measures; column < measures + G_N_ELEMENTS(measures); column++)
        table_add_column(
            report->table, column->name,
            column == measures && !report->selection->is_time ? "Share" : column->title,
            is_constant(report->selection->query, column) ? COLUMN_DATA_ONLY : column->flags);
}

/* Fills the last row's cells after its keys. */
static void put_measures(Report *report, const Footprint *footprint) {
    bool timed = footprint->timed_samples;
    table_put(
        report->table, selection_percent(report->selection, footprint->weight),
        cell_count(footprint->samples), cell_count(footprint->reads), cell_count(footprint->writes),
        cell_count(footprint->threads), cell_count(footprint->cachelines),
        cell_count(footprint->pages),
        cell_if(timed, cell_real((double)footprint->latency / MAX(footprint->timed_samples, 1))),
        cell_if(timed, cell_count(footprint->latency)),
        cell_if(footprint->precise, cell_count(footprint->llc_misses)));
    const char *note = footprint->sample
                           ? unnamed_memory_note(report->profile, footprint->sample->object)
                           : nullptr;
    if (note && !query_is_by(report->selection->query, "function"))
        table_note(report->table, "%s", note);
}

/* There may be a line for every sample, so rows that are sure to be cut are never made. */
static void gather(Report *report, Grouping grouping, SampleKey *key_of, void *context) {
    const Query *query = report->selection->query;
    g_autoptr(GArray) all = footprints_new(report->selection, grouping, key_of, context);
    unsigned top = query_top(query, report->table->default_top);
    report->footprints = footprints_hottest(all, query->min_threads,
                                            grouping == GROUP_BY_KEY || query->sort ? TOP_ALL : top,
                                            &report->table->omitted);
}

#define FOR_EACH_FOOTPRINT(footprint, report)                                                   \
    for (const Footprint *footprint = (const Footprint *)(report)->footprints->data;            \
         footprint < (const Footprint *)(report)->footprints->data + (report)->footprints->len; \
         footprint++)

static Target target_variable(Table *table, const char *name) {
    return (Target){.filter = FILTER_VARIABLE, .text = table_printf(table, "%s", name)};
}

static uint32_t variable_key(void *names, const Sample *sample) {
    return ((const DataNames *)names)->objects[sample->object].variable;
}

static void report_variables(Report *report) {
    add_columns(report, &(Column){"variable", "Variable", COLUMN_KEY}, 1);
    table_add_column(report->table, "alive_from_seconds", "Alive from", COLUMN_OPTIONAL);
    table_add_column(report->table, "alive_until_seconds", "Until", COLUMN_OPTIONAL);
    g_autofree LifeSpan *spans = variable_life_spans(report->profile);
    gather(report, GROUP_BY_KEY, variable_key, (void *)report->names);
    FOR_EACH_FOOTPRINT (footprint, report) {
        const char *name = report->names->variables.at[footprint->key].name;
        table_add_row(report->table)->target = target_variable(report->table, name);
        table_put(report->table, cell_text(name));
        put_measures(report, footprint);
        const LifeSpan *span = &spans[footprint->key];
        table_put(report->table, cell_if(span->known, cell_nanoseconds(span->start_ns)),
                  cell_if(span->freed, cell_nanoseconds(span->end_ns)));
    }
}

typedef struct {
    FieldPlaces *places;
    GHashTable *by_name; /* the first FieldPlace with each name */
    GPtrArray *firsts;   /* that one for each FieldPlace */
} FieldKeys;

static uint32_t field_key(void *context, const Sample *sample) {
    FieldKeys *keys = context;
    const FieldPlace *place = field_places_find(keys->places, sample);
    if (place->index == keys->firsts->len) {
        const FieldPlace *first = g_hash_table_lookup(keys->by_name, place->name);
        if (!first || first->variable != place->variable)
            g_hash_table_insert(keys->by_name, place->name, (void *)(first = place));
        g_ptr_array_add(keys->firsts, (void *)first);
    }
    return ((const FieldPlace *)keys->firsts->pdata[place->index])->index;
}

static void add_cold_fields(Report *report, const StructUse *use) {
    for (const FieldUse *field = use->fields; field < use->fields + use->field_count; field++) {
        if (field->samples)
            continue;
        table_add_row(report->table)->ink = INK_DIM;
        table_put(report->table, cell_text(field->name),
                  cell_text(report->names->variables.at[use->variable].name),
                  cell_id(field->offset), cell_bytes(field->size), cell_bytes(use->element_size));
        put_measures(report, &(Footprint){});
        table_note(report->table,
                   "A field without samples only fills the cacheline, or is used just after "
                   "another field has fetched it.");
    }
}

static void report_fields(Report *report) {
    static const Column columns[] = {
        {"field", "Field", COLUMN_KEY},
        {"variable", "", COLUMN_DATA_ONLY},
        {"offset", "Offset", 0},
        {"size", "Size", 0},
        {"element_size", "Of", COLUMN_OPTIONAL},
    };
    add_columns(report, columns, G_N_ELEMENTS(columns));
    g_autoptr(FieldPlaces) places = field_places_new(report->profile);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) firsts = g_ptr_array_new();
    gather(report, GROUP_BY_KEY, field_key, &(FieldKeys){places, by_name, firsts});
    FOR_EACH_FOOTPRINT (footprint, report) {
        const FieldPlace *place = firsts->pdata[footprint->key];
        const DataPart *part = &place->part;
        table_add_row(report->table)->target = target_variable(report->table, place->name);
        table_put(report->table, cell_text(place->name),
                  cell_text(report->names->variables.at[place->variable].name),
                  cell_if(part->has_field, cell_id(part->field_offset)),
                  cell_if(part->has_field, cell_bytes(MAX(part->field_size, place->size))),
                  cell_if(part->element,
                          cell_bytes(report->selection->experiment->types.at[part->element].size)));
        put_measures(report, footprint);
    }
    g_autoptr(GPtrArray) uses = struct_uses_new(report->selection);
    for (guint i = 0; i < uses->len && !report->selection->query->min_threads; i++)
        add_cold_fields(report, uses->pdata[i]);
}

static void add_cacheline(Report *report, const Footprint *footprint, const TouchedLine *line,
                          const ContendedLine *contended) {
    Table *table = report->table;
    g_autoptr(GArray) uses = line_uses_new(report->profile, line, nullptr);
    g_autofree char *label = uses_label(report->profile, uses);
    uint64_t address = cacheline_of(footprint->sample->address);
    Row *row = table_add_row(table);
    row->target = target_filter(FILTER_CACHELINE, address);
    row->ink = contended ? verdict_ink(contended->verdict) : INK_PLAIN;
    table_put(table, cell_address(address), cell_text(label),
              cell_text(contended ? verdict_name(contended->verdict) : nullptr));
    put_measures(report, footprint);
    if (!report->selection->query->expand)
        return;
    if (footprint->threads > 1)
        table_set_map(table, row, uses);
    table_expand_line(table, report->selection, row, uses, report->selection->total->weight);
}

static void report_cachelines(Report *report) {
    static const Column columns[] = {{"cacheline", "Cacheline", COLUMN_KEY},
                                     {"object", "Object", COLUMN_INDENTED},
                                     {"verdict", "Sharing", 0}};
    add_columns(report, columns, G_N_ELEMENTS(columns));
    if (report->selection->query->expand) {
        table_add_map_columns(report->table);
        table_add_expansion_columns(report->table);
    }
    gather(report, GROUP_BY_CACHELINE, nullptr, nullptr);
    const Selection *selection = report->selection;
    g_autoptr(GHashTable) lines = touched_lines_new();
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    FOR_EACH_FOOTPRINT (footprint, report)
        g_ptr_array_add(shown, touched_lines_get(
                                   lines, sample_place(selection->experiment, footprint->sample)));
    touched_lines_fill(lines, selection, false);
    g_autoptr(Sharing) sharing = sharing_new(selection);
    g_autoptr(GHashTable) contended = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < sharing->count; i++)
        g_hash_table_insert(contended,
                            g_hash_table_lookup(lines, &sharing->lines[i].touched->place),
                            &sharing->lines[i]);
    for (guint i = 0; i < shown->len; i++)
        add_cacheline(report, &g_array_index(report->footprints, Footprint, i), shown->pdata[i],
                      g_hash_table_lookup(contended, shown->pdata[i]));
}

static void report_pages(Report *report) {
    static const Column columns[] = {{"page", "Page", COLUMN_KEY}, {"object", "Object", 0}};
    add_columns(report, columns, G_N_ELEMENTS(columns));
    gather(report, GROUP_BY_PAGE, nullptr, nullptr);
    FOR_EACH_FOOTPRINT (footprint, report) {
        const Sample *sample = footprint->sample;
        const char *name = data_variable_of(report->names, sample->object)->name;
        table_add_row(report->table)->target = target_variable(report->table, name);
        g_autofree char *label = g_strconcat(name, footprint->mixed ? " and others" : "", nullptr);
        table_put(report->table, cell_address(sample->address - sample->address % PAGE_BYTES),
                  cell_text(label));
        put_measures(report, footprint);
    }
}

static uint32_t function_key(void *context, const Sample *sample) {
    return profile_leaf(context, sample->stack)->function;
}

static void report_functions(Report *report) {
    static const Column columns[] = {{"function", "Function", COLUMN_KEY},
                                     {"module", "", COLUMN_KEY | COLUMN_DATA_ONLY}};
    add_columns(report, columns, G_N_ELEMENTS(columns));
    gather(report, GROUP_BY_KEY, function_key, (void *)report->profile);
    FOR_EACH_FOOTPRINT (footprint, report) {
        table_add_row(report->table)->target = target_function(footprint->key);
        table_put_function(report->table, report->profile, footprint->key);
        put_measures(report, footprint);
    }
}

static void note_coverage(const Report *report) {
    const Selection *selection = report->selection;
    const char *missing = missing_addresses_note(selection);
    uint64_t weight = 0;
    FOR_EACH_SELECTED (sample, selection)
        weight += sample_has_address(sample) ? sample->weight : 0;
    if (missing)
        table_note(report->table, "%s", missing);
    else if (selection->is_time && weight < selection->total->weight)
        table_note(report->table,
                   "%.0f%% of the samples have a data address; the rest touched no memory, or "
                   "their address was not certain.",
                   MIN(100.0 * weight / selection->total->weight, 99));
    if (!missing && !profile_measured(report->profile, MEASURED_PRECISE_MEMORY))
        table_note(report->table,
                   "Latency and cache misses were not measured: they need precise memory events.");
}

static Table *build_memory(const Selection *selection, GError **error) {
    const Query *query = selection->query;
    if (query->expand && !query_is_by(query, "cacheline")) {
        (void)usage_failure(error, "--expand opens cachelines: add `--by cacheline`");
        return nullptr;
    }
    Report report = {selection, selection->profile, data_names_of(selection->profile), table_new(),
                     nullptr};
    report.table->default_top = query->expand ? USUAL_TOP / 4 : USUAL_TOP;
    report.table->empty = "No sample has a data address that fits.";
    (query_is_by(query, "field")       ? report_fields
     : query_is_by(query, "cacheline") ? report_cachelines
     : query_is_by(query, "page")      ? report_pages
     : query_is_by(query, "function")  ? report_functions
                                       : report_variables)(&report);
    g_array_unref(report.footprints);
    note_coverage(&report);
    return report.table;
}

const View memory_view = {
    .name = "memory",
    .summary = "the data that the time went to",
    .keys = (const char *const[]){"variable", "field", "cacheline", "page", "function", nullptr},
    .options = OPTION_EXPAND | OPTION_MIN_THREADS,
    .build = build_memory,
};
