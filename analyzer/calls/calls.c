/* The `calls` view: how often each function was called, beside what the samples say it cost. */
#include "analyzer/costs.h"
#include "analyzer/filters.h"
#include "analyzer/key_cells.h"
#include "analyzer/view.h"

static const char *const obstacle_texts[OBSTACLE_COUNT] = {
    [OBSTACLE_TOO_SHORT] = "too short to patch",
    [OBSTACLE_JUMP_TARGET] = "a jump lands in its first bytes",
    [OBSTACLE_LOOP] = "a loop goes back to its entry",
    [OBSTACLE_IMMOVABLE] = "its first instructions cannot be moved",
    [OBSTACLE_OUT_OF_REACH] = "no memory was free within reach",
    [OBSTACLE_RESOLVER] = "the loader picks one of its variants: count those",
};

/* With fewer, the time of a call would be mostly sampling error. */
enum { FEWEST_SAMPLES = 10 };

/* The sum over a function's entries: its clones, and those of every rank. */
typedef struct {
    uint64_t calls;
    CallObstacle obstacle;
    bool listed;
} Tally;

/* By function. A count has no stack, so --function and --module choose rows. */
static Tally *tally_calls(const Selection *selection, GError **error) {
    const Experiment *experiment = selection->experiment;
    const Profile *profile = selection->profile;
    g_autofree bool *runs = filter_runs(profile, selection->query, error);
    g_autofree bool *modules = runs ? filter_modules(profile, selection->query, error) : nullptr;
    g_autofree bool *functions =
        modules ? filter_functions(profile, selection->query, error) : nullptr;
    if (!functions)
        return nullptr;
    Tally *tallies = g_new0(Tally, experiment->functions.count);
    FOR_EACH_RECORD (count, experiment->call_counts) {
        Id function = location_outer_function(experiment, count->location);
        if (!runs[count->run] || !functions[function] ||
            !modules[experiment->locations.at[count->location].module])
            continue;
        tallies[function].listed = true;
        tallies[function].calls += count->calls;
        tallies[function].obstacle = MAX(tallies[function].obstacle, count->obstacle);
    }
    return tallies;
}

/* Whether the query has a filter that narrows samples, but that counts cannot follow. */
static bool narrows_only_samples(const Query *query) {
    for (FilterKind kind = FILTER_THREAD; kind < FILTER_COUNT; kind++)
        if (query->filters[kind] && kind != FILTER_RANK && kind != FILTER_MODULE &&
            kind != FILTER_FUNCTION)
            return true;
    return false;
}

static void add_row(Table *table, const Costs *costs, Id function, const Tally *tally) {
    const Selection *selection = costs_selection(costs);
    const Profile *profile = selection->profile;
    const Cost *total = costs_total(costs, function);
    bool comparable = selection->is_time && total->samples >= FEWEST_SAMPLES && tally->calls &&
                      !tally->obstacle && !narrows_only_samples(selection->query) &&
                      !selection->query->filters[FILTER_MODULE];
    table_add_row(table)->target = target_function(function);
    table_put_function(table, profile, function);
    table_put(table, cell_if(!tally->obstacle, cell_count(tally->calls)),
              cell_if(comparable, cell_count(total->weight / MAX(tally->calls, 1))));
    table_put_costs(table, costs, function);
    table_put(table, cell_text(obstacle_texts[tally->obstacle]));
}

static void add_notes(Table *table, const Selection *selection, unsigned uncounted) {
    if (!profile_measured(selection->profile, MEASURED_CALLS))
        table_note(table, "Calls were not counted: run `ptu collect -a calls`.");
    else if (narrows_only_samples(selection->query))
        table_note(table, "Calls are counted over all threads and processes, and the whole run: "
                          "only the times are filtered.");
    if (uncounted)
        table_note(table, "%u %s not be counted; `--sort not_counted` says why.", uncounted,
                   uncounted == 1 ? "function could" : "functions could");
    FOR_EACH_RECORD (note, selection->experiment->notes) {
        const char *text = experiment_text(selection->experiment, note->text);
        if (g_str_has_prefix(text, CALLS_NOTE))
            table_note(table, "%s", text);
    }
}

static Table *build(const Selection *selection, GError **error) {
    static const Column columns[] = {
        {"function", "Function", COLUMN_KEY},
        {"module", "Module", COLUMN_KEY | COLUMN_OPTIONAL},
        {"calls", "Calls", COLUMN_LEADING | COLUMN_SUMMABLE},
        {"ns_per_call", "ns/call", COLUMN_LEADING},
    };
    g_autofree Tally *tallies = tally_calls(selection, error);
    if (!tallies)
        return nullptr;
    Table *table = table_new();
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    table_add_cost_columns(table, selection, COSTS_TOTAL_ONLY);
    table_add_column(table, "not_counted", "Not counted", 0);
    table->sort = "calls";
    table->default_top = USUAL_TOP;
    g_autoptr(Costs) costs = costs_by_function(selection);
    unsigned uncounted = 0;
    for (Id function = 1; function < selection->experiment->functions.count; function++) {
        if (tallies[function].listed)
            add_row(table, costs, function, &tallies[function]);
        uncounted += tallies[function].obstacle != OBSTACLE_NONE;
    }
    add_notes(table, selection, uncounted);
    return table;
}

const View calls_view = {.name = "calls",
                         .summary = "how often each function was called (needs -a calls)",
                         .build = build};
