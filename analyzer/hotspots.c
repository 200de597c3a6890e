/* The `hotspots` view: costs by one key of the code or of who ran it. */
#include "analyzer/code/hooks.h"
#include "analyzer/costs.h"
#include "analyzer/key_cells.h"
#include "analyzer/numbering.h"
#include "analyzer/ranks.h"
#include "analyzer/view.h"

/* A key is either of frames or of samples. */
typedef struct {
    const char *name;
    Column columns[6];
    uint32_t (*key_of_frame)(const Profile *profile, const Frame *frame, void *context);
    uint32_t (*key_of_sample)(const Profile *profile, const Sample *sample);
    /* Fills the key columns of the last row, and says what it stands for. */
    Target (*put)(Table *table, const Profile *profile, uint32_t key);
} Grouping;

static void put_file_and_line(Table *table, const Profile *profile, Id file, uint32_t line) {
    table_put(table, cell_path(experiment_text(profile->experiment, file)), cell_line(line));
}

static Target put_function(Table *table, const Profile *profile, Id id) {
    Target target = table_put_function(table, profile, id);
    put_file_and_line(table, profile, target.file, target.line);
    return target;
}

static uint32_t module_key(const Profile *profile, const Frame *frame, void *) {
    return frame->location ? profile->experiment->locations.at[frame->location].module : NO_KEY;
}

static Target put_module(Table *table, const Profile *profile, Id module) {
    table_put(table, cell_text(profile_module_name(profile, module)),
              cell_string(profile, profile->experiment->modules.at[module].path));
    return target_filter(FILTER_MODULE, module);
}

/* For each site, the first that has the same function, file and line, wherever it was inlined. */
static void *build_line_sites(const Profile *profile) {
    const Experiment *experiment = profile->experiment;
    g_autoptr(Numbering) places = numbering_new(), lines = numbering_new();
    g_autofree Id *first_sites = g_new0(Id, experiment->sites.count);
    Id *line_sites = g_new0(Id, experiment->sites.count);
    FOR_EACH_RECORD (site, experiment->sites) {
        uint32_t place = numbering_of(places, site->file, site->line);
        Id *first = &first_sites[numbering_of(lines, site->function, place)];
        *first = *first ? *first : ID_OF(site, experiment->sites);
        line_sites[ID_OF(site, experiment->sites)] = *first;
    }
    return line_sites;
}

static uint32_t line_key(const Profile *profile, const Frame *frame, void *) {
    static const Derived line_sites = {build_line_sites, g_free};
    return ((const Id *)profile_derived(profile, &line_sites))[frame->site];
}

static Target put_line(Table *table, const Profile *profile, Id id) {
    const Site *site = &profile->experiment->sites.at[id];
    put_file_and_line(table, profile, site->file, site->line);
    table_put_function(table, profile, site->function);
    return target_line(site->function, site->file, site->line);
}

static Target put_address(Table *table, const Profile *profile, Id id) {
    const Location *location = &profile->experiment->locations.at[id];
    table_put(table, cell_if(id, cell_address(location->address)));
    return put_line(table, profile, location->site);
}

static uint32_t thread_key(const Profile *, const Sample *sample) {
    return sample->thread;
}

static uint32_t process_key(const Profile *profile, const Sample *sample) {
    return profile->experiment->threads.at[sample->thread].process;
}

static uint32_t run_key(const Profile *profile, const Sample *sample) {
    return profile_thread_process(profile, sample->thread)->run;
}

static uint32_t cpu_key(const Profile *profile, const Sample *sample) {
    return profile_measured(profile, MEASURED_CPU_NUMBERS) ? sample->cpu : 0;
}

static Target put_cpu(Table *table, const Profile *profile, uint32_t cpu) {
    bool measured = profile_measured(profile, MEASURED_CPU_NUMBERS);
    table_put(table, cell_if(measured, cell_id(cpu)));
    if (measured)
        return target_filter(FILTER_CPU, cpu);
    table_note(table, "The experiment does not say which CPU a sample was taken on.");
    return (Target){};
}

#define FUNCTION_COLUMNS                                 \
    {"function", "Function", COLUMN_KEY}, {              \
        "module", "Module", COLUMN_KEY | COLUMN_OPTIONAL \
    }
#define LINE_COLUMNS \
    {"file", "Line", COLUMN_KEY}, {"line", "", COLUMN_KEY | COLUMN_JOINED}, FUNCTION_COLUMNS

static const Grouping groupings[] = {
    {"function",
     {FUNCTION_COLUMNS, {"file", "", COLUMN_DATA_ONLY}, {"line", "", COLUMN_DATA_ONLY}},
     .key_of_frame = frame_function_key,
     .put = put_function},
    {"module",
     {{"module", "Module", COLUMN_KEY}, {"path", "Path", COLUMN_OPTIONAL}},
     .key_of_frame = module_key,
     .put = put_module},
    {"line", {LINE_COLUMNS}, .key_of_frame = line_key, .put = put_line},
    {"address",
     {{"address", "Address", COLUMN_KEY}, LINE_COLUMNS},
     .key_of_frame = frame_location_key,
     .put = put_address},
    {"thread",
     {{"thread", "Thread", COLUMN_KEY},
      {"name", "Name", 0},
      {"tid", "TID", 0},
      {"process", "Process", 0},
      {"rank", "Rank", 0}},
     .key_of_sample = thread_key,
     .put = table_put_thread},
    {"process",
     {{"process", "Process", 0}, {"name", "Name", COLUMN_KEY}, {"rank", "Rank", COLUMN_KEY}},
     .key_of_sample = process_key,
     .put = table_put_process},
    {"rank",
     {{"rank", "Rank", COLUMN_KEY}, {"host", "Host", 0}},
     .key_of_sample = run_key,
     .put = table_put_run},
    {"cpu", {{"cpu", "CPU", COLUMN_KEY}}, .key_of_sample = cpu_key, .put = put_cpu},
};

static Costs *sum_costs(const Selection *selection, const Grouping *grouping) {
    if (grouping->key_of_frame)
        return costs_by_frame(selection, (FrameKeys){.key_of = grouping->key_of_frame});
    Costs *costs = costs_new(selection);
    FOR_EACH_RECORD (sample, selection->experiment->samples)
        if (selection_keeps(selection, sample))
            costs_add_sample(costs, grouping->key_of_sample(selection->profile, sample), sample);
    return costs;
}

static Spread *spread_over_ranks(const Costs *costs, const Grouping *grouping) {
    const Selection *selection = costs_selection(costs);
    const Profile *profile = selection->profile;
    if (!grouping->key_of_frame || !profile_has_ranks(profile))
        return nullptr;
    g_autofree uint32_t *keys = g_new(uint32_t, profile->experiment->stacks.count);
    for (Id stack = 0; stack < profile->experiment->stacks.count; stack++)
        keys[stack] = grouping->key_of_frame(profile, profile_leaf(profile, stack), nullptr);
    return spreads_new(selection, keys, costs_key_count(costs));
}

static Table *new_table(const Selection *selection, const Grouping *grouping, bool has_spreads) {
    static const Column spread_columns[] = {
        {"min_seconds", "Rank min", COLUMN_LEADING | COLUMN_OPTIONAL},
        {"mean_seconds", "Rank mean", COLUMN_LEADING},
        {"max_seconds", "Rank max", COLUMN_LEADING},
        {"max_rank", "At", COLUMN_LEADING | COLUMN_OPTIONAL},
    };
    Table *table = table_new();
    for (const Column *column = grouping->columns; column->name; column++)
        table_add_columns(table, column, 1);
    table->sort = table_printf(table, "self_percent,total_percent,%s", grouping->columns[0].name);
    table->default_top = USUAL_TOP;
    table->empty = "No samples.";
    bool shows_total = grouping->key_of_frame && !has_spreads;
    table_add_cost_columns(table, selection, shows_total ? COSTS_SELF_FIRST : COSTS_SELF_ONLY);
    if (has_spreads)
        table_add_columns(table, spread_columns, G_N_ELEMENTS(spread_columns));
    table_add_column(table, "hints", "Hints", 0);
    return table;
}

static void put_spread(Table *table, const Selection *selection, const Spread *spread) {
    table_put(table, selection_seconds(selection, spread->least),
              cell_if(selection->is_time, cell_nanoseconds(spread->mean)),
              selection_seconds(selection, spread->most),
              cell_if(spread->most, cell_id(spread->most_rank)));
}

static Table *build_hotspots(const Selection *selection, GError **) {
    if (query_is_by(selection->query, "block"))
        return blocks_table(selection);
    const Grouping *grouping = groupings;
    while (!query_is_by(selection->query, grouping->name))
        grouping++;

    g_autoptr(Costs) costs = sum_costs(selection, grouping);
    g_autofree Spread *spreads = spread_over_ranks(costs, grouping);
    g_autofree char **hints = grouping->put == put_function ? function_hints(selection) : nullptr;
    Table *table = new_table(selection, grouping, spreads);
    for (uint32_t key = 0; key < costs_key_count(costs); key++) {
        if (!costs_has(costs, key))
            continue;
        Row *row = table_add_row(table);
        row->target = grouping->put(table, selection->profile, key);
        table_put_costs(table, costs, key);
        if (spreads)
            put_spread(table, selection, &spreads[key]);
        if (hints)
            table_put(table, cell_inked(cell_text(hints[key] ? hints[key] : ""), INK_ACCENT));
    }
    for (Id function = 0; hints && function < selection->experiment->functions.count; function++)
        g_free(hints[function]);
    return table;
}

const View hotspots_view = {
    .name = "hotspots",
    .summary = "where the time goes",
    .keys = (const char *const[]){"function", "module", "line", "block", "address", "thread",
                                  "process", "rank", "cpu", nullptr},
    .build = build_hotspots,
};
