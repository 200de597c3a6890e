#include "analyzer/diff.h"

#include "analyzer/cell_format.h"
#include "analyzer/counterparts.h"
#include "analyzer/suggest.h"
#include "analyzer/view.h"
#include "common/error.h"

#include <math.h>
#include <string.h>

#include "analyzer/run_facts.h"
#include "common/arithmetic.h"

const char *const diff_keys[] = {"function", "module",  "line", "loop",
                                 "thread",   "process", "rank", nullptr};

/* A bound on the chance that sampling alone makes any row of a table look changed. */
constexpr double FALSE_ALARM_RATE = 0.01;
/* A row with fewer samples can never stand out, so it raises no bar for the others. */
enum { FEWEST_TELLING_SAMPLES = 9 };
enum { FEWEST_ROWS_SHOWN = 8 };

/* What is compared: the samples, the event that ranks, then the other events that both have. */
enum { SAMPLES, RANKING, MEASURE_LIMIT = 16 };

typedef struct {
    const Row *rows[VERSION_COUNT]; /* the first of each version, or null */
    double values[VERSION_COUNT][MEASURE_LIMIT];
    double margin; /* a smaller change of the ranking measure may be noise */
} Change;

typedef struct {
    DiffOptions options;
    Query *query;
    Selection *selections[VERSION_COUNT];
    Table *tables[VERSION_COUNT];
    const char *measures[MEASURE_LIMIT]; /* as in the names of columns */
    unsigned measure_count;
    GArray *changes;
} Diff;

static void diff_clear(Diff *diff) {
    for (Version version = OLD; version < VERSION_COUNT; version++) {
        table_free(diff->tables[version]);
        selection_free(diff->selections[version]);
    }
    query_free(diff->query);
    g_array_unref(diff->changes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diff, diff_clear)

static bool run_view(Diff *diff, Version version, const Profile *profile, GError **error) {
    diff->selections[version] = selection_new(profile, diff->query, error);
    if (diff->selections[version])
        diff->tables[version] = query_run_selected(diff->selections[version], diff->query, error);
    if (!diff->tables[version])
        g_prefix_error(error, "in the %s run, ", version == OLD ? "old" : "new");
    return diff->tables[version] != nullptr;
}

static const char *measure_at(const Selection *selection, unsigned index) {
    return (int)index == selection_clock_index(selection) ? "seconds"
                                                          : selection_event_name(selection, index);
}

static bool choose_measures(Diff *diff, GError **error) {
    const Selection *old = diff->selections[OLD], *new = diff->selections[NEW];
    if (strcmp(measure_at(old, 0), measure_at(new, 0)) != 0)
        return failure(error,
                       "the old run measures %s and the new one %s; if both have an event, "
                       "name it with --event",
                       measure_at(old, 0), measure_at(new, 0));
    diff->measures[diff->measure_count++] = "samples";
    for (unsigned i = 0; i <= old->other_event_count; i++)
        for (unsigned j = 0; j <= new->other_event_count; j++)
            if (!strcmp(measure_at(old, i), measure_at(new, j)) &&
                diff->measure_count < MEASURE_LIMIT)
                diff->measures[diff->measure_count++] = measure_at(old, i);
    for (Version version = OLD; version < VERSION_COUNT; version++)
        diff->options.totals &=
            profile_measured(diff->selections[version]->profile, MEASURED_STACKS);
    return true;
}

/* Where rows are joined, their self costs add up, but one's total may hold the other's. */
static void add_values(const Diff *diff, Version version, const Row *row, const int *columns,
                       Change *change) {
    const Function *functions = diff->selections[version]->experiment->functions.at;
    const Row *first = change->rows[version];
    bool nested =
        diff->options.totals && first &&
        (functions[first->target.function].flags ^ functions[row->target.function].flags) &
            FUNCTION_OUTLINED;
    if (nested && functions[row->target.function].flags & FUNCTION_OUTLINED)
        return;
    if (!first || nested)
        change->rows[version] = row;
    for (unsigned i = 0; i < diff->measure_count; i++)
        change->values[version][i] =
            (nested ? 0 : change->values[version][i]) + cell_value(row->cells[columns[i]]);
}

static void join_rows(Diff *diff) {
    g_autoptr(Counterparts) counterparts =
        counterparts_new(diff->selections[OLD]->profile, diff->selections[NEW]->profile);
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (Version version = OLD; version < VERSION_COUNT; version++) {
        Table *table = diff->tables[version];
        int columns[MEASURE_LIMIT] = {};
        for (unsigned i = 0; i < diff->measure_count; i++)
            columns[i] = table_find_column(
                table, table_printf(table, "%s_%s", diff->options.totals ? "total" : "self",
                                    diff->measures[i]));
        for (size_t i = 0; i < table->row_count; i++) {
            char *key = counterparts_key(counterparts, version, table, table->rows[i]);
            unsigned place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
            if (!place)
                place = g_array_set_size(diff->changes, diff->changes->len + 1)->len;
            g_hash_table_insert(places, key, GUINT_TO_POINTER(place));
            add_values(diff, version, table->rows[i], columns,
                       &g_array_index(diff->changes, Change, place - 1));
        }
    }
}

static double delta_of(const Change *change, unsigned measure) {
    return change->values[NEW][measure] - change->values[OLD][measure];
}

static bool is_significant(const Change *change) {
    return fabs(delta_of(change, RANKING)) > change->margin;
}

/* The weights of the selection's ranking event, in the unit of its column. */
static double total_of(const Selection *selection) {
    return (double)selection->total->weight / (selection->is_time ? 1e9 : 1);
}

/* The variance that sampling gives to a change. Counts of samples are taken to be Poisson. If
 * nothing changed, each version would expect the mean of both values; so the coarser run is not
 * taken for exact where it has no sample. */
static double sampling_variance(const Diff *diff, double old_value, double new_value) {
    double periods = 0;
    for (Version version = OLD; version < VERSION_COUNT; version++) {
        const Selection *selection = diff->selections[version];
        periods += total_of(selection) / (double)MAX(selection->total->samples, 1);
    }
    return periods * (old_value + new_value) / 2;
}

/* How many standard deviations the largest of `count` errors stays within. */
static double deviations_for(unsigned count) {
    return sqrt(2 * log(MAX(count, 1) / FALSE_ALARM_RATE));
}

static int compare_changes(const void *first, const void *second) {
    const Change *a = first, *b = second;
    if (is_significant(a) != is_significant(b))
        return is_significant(b) - is_significant(a);
    double a_size = fabs(delta_of(a, RANKING)), b_size = fabs(delta_of(b, RANKING));
    return ORDER(b_size, a_size);
}

static void set_margin(const Diff *diff, Change *change, double deviations) {
    double old = change->values[OLD][RANKING], new = change->values[NEW][RANKING];
    change->margin = hypot(deviations * sqrt(sampling_variance(diff, old, new)),
                           MAX(old, new) * diff->options.noise_percent / 100);
}

static void judge_changes(Diff *diff) {
    Change *changes = (Change *)diff->changes->data;
    unsigned telling = 0;
    for (unsigned i = 0; i < diff->changes->len; i++)
        telling += changes[i].values[OLD][SAMPLES] + changes[i].values[NEW][SAMPLES] >=
                   FEWEST_TELLING_SAMPLES;
    for (unsigned i = 0; i < diff->changes->len; i++)
        set_margin(diff, &changes[i], deviations_for(telling));
    g_array_sort(diff->changes, compare_changes);
}

static Cell measure_cell(const char *measure, double value) {
    return strcmp(measure, "seconds") ? cell_estimate(value) : cell_seconds(value);
}

static void add_measure_columns(Table *table, const char *measure, bool titled, unsigned flags) {
    static const char *const names[] = {"old", "new", "delta"}, *const titles[] = {"Old", "New",
                                                                                   "Change"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        table_add_column(table, table_printf(table, "%s_%s", names[i], measure),
                         titled ? table_printf(table, "%s %s", titles[i], measure) : titles[i],
                         flags | (titled && i < 2 ? COLUMN_DATA_ONLY : 0) | COLUMN_SUMMABLE);
}

static void add_columns(Table *table, const Diff *diff) {
    const Table *keys = diff->tables[NEW];
    for (unsigned i = 0; i < keys->column_count; i++)
        if (keys->columns[i].flags & COLUMN_KEY)
            table_add_columns(table, &keys->columns[i], 1);
    add_measure_columns(table, diff->measures[RANKING], false, COLUMN_LEADING);
    table_add_column(table, table_printf(table, "error_%s", diff->measures[RANKING]), "Noise",
                     COLUMN_LEADING | COLUMN_OPTIONAL);
    table_add_column(table, "delta_percent", "", COLUMN_LEADING);
    table_add_column(table, "significant", "", COLUMN_DATA_ONLY);
    table_add_column(table, "verdict", "", COLUMN_LEADING | COLUMN_PEOPLE_ONLY);
    for (unsigned i = 0; i < diff->measure_count; i++)
        if (i != RANKING)
            add_measure_columns(table, diff->measures[i], true,
                                i == SAMPLES ? COLUMN_DATA_ONLY : COLUMN_LEADING | COLUMN_OPTIONAL);
    if (table_find_column(table, "delta_seconds") < 0)
        add_measure_columns(table, "seconds", true, COLUMN_DATA_ONLY);
}

static void put_keys(Table *table, const Diff *diff, const Change *change) {
    Version version = change->rows[NEW] ? NEW : OLD;
    const Table *keys = diff->tables[version];
    const Row *row = change->rows[version];
    const Experiment *experiment = diff->selections[version]->experiment;
    Id name = experiment->functions.at[row->target.function].name;
    for (unsigned i = 0; i < keys->column_count; i++)
        if (keys->columns[i].flags & COLUMN_KEY)
            table_put(table, row->cells[i].type == CELL_NAME && name
                                 ? cell_name(experiment_text(experiment, name))
                                 : row->cells[i]);
}

static void put_measure(Table *table, const Diff *diff, const Change *change, unsigned i, Ink ink) {
    const char *measure = diff->measures[i];
    table_put(table, measure_cell(measure, change->values[OLD][i]),
              measure_cell(measure, change->values[NEW][i]),
              cell_inked(cell_change(measure_cell(measure, delta_of(change, i))), ink));
}

static const char *verdict_on(const Diff *diff, const Change *change) {
    bool is_time = diff->selections[NEW]->is_time;
    if (!is_significant(change))
        return "";
    if (!change->values[OLD][RANKING] || !change->values[NEW][RANKING])
        return change->values[NEW][RANKING] ? "new" : "gone";
    return delta_of(change, RANKING) > 0 ? (is_time ? "slower" : "more")
                                         : (is_time ? "faster" : "fewer");
}

static void add_row(Table *table, const Diff *diff, const Change *change) {
    double delta = delta_of(change, RANKING);
    Ink ink = !is_significant(change) ? INK_DIM : delta > 0 ? INK_BAD : INK_GOOD;
    Row *row = table_add_row(table);
    if (change->rows[NEW])
        row->target = change->rows[NEW]->target;
    put_keys(table, diff, change);
    put_measure(table, diff, change, RANKING, ink);
    table_put(table, cell_inked(measure_cell(diff->measures[RANKING], change->margin), INK_DIM),
              cell_inked(cell_change(cell_share(delta, change->values[OLD][RANKING])), ink),
              cell_boolean(is_significant(change)),
              cell_inked(cell_text(verdict_on(diff, change)), ink));
    for (unsigned i = 0; i < diff->measure_count; i++)
        if (i != RANKING)
            put_measure(table, diff, change, i, INK_PLAIN);
}

static bool has_any_value(const Diff *diff, const Change *change) {
    for (unsigned i = 0; i < diff->measure_count; i++)
        if (change->values[OLD][i] || change->values[NEW][i])
            return true;
    return false;
}

static const char *describe_whole(Table *table, const Diff *diff, Growth *growth) {
    const Selection *old = diff->selections[OLD], *new = diff->selections[NEW];
    Change whole = {.values = {{[RANKING] = total_of(old)}, {[RANKING] = total_of(new)}}};
    double delta = delta_of(&whole, RANKING);
    set_margin(diff, &whole, deviations_for(1));
    growth->percent = delta ? 100 * delta / total_of(old) : 0;
    growth->beyond_sampling_error =
        fabs(delta) >
        deviations_for(1) * sqrt(sampling_variance(diff, total_of(old), total_of(new)));

    const char *measure = diff->measures[RANKING];
    return table_printf(table, "%s went from %s to %s (%s%s%s), and elapsed time from %s to %s.",
                        new->is_time ? "Sampled CPU time" : measure,
                        FORMATTED(measure_cell(measure, total_of(old))),
                        FORMATTED(measure_cell(measure, total_of(new))),
                        FORMATTED(cell_change(cell_share(delta, total_of(old)))),
                        total_of(old) ? ", " : "",
                        is_significant(&whole) ? verdict_on(diff, &whole) : "within the noise",
                        FORMATTED(cell_nanoseconds(old->profile->wall_ns)),
                        FORMATTED(cell_nanoseconds(new->profile->wall_ns)));
}

static unsigned count_significant(const Diff *diff) {
    unsigned count = 0;
    for (unsigned i = 0; i < diff->changes->len; i++)
        count += is_significant(&g_array_index(diff->changes, Change, i));
    return count;
}

static void add_notes(Table *table, const Diff *diff) {
    if (!count_significant(diff))
        table_note(table, "No row changed by more than the noise.");
    if (profile_measured(diff->selections[OLD]->profile, MEASURED_KERNEL) !=
        profile_measured(diff->selections[NEW]->profile, MEASURED_KERNEL))
        table_note(table, "Only one of the runs has samples in the kernel.");
    for (Version version = OLD; version < VERSION_COUNT; version++) {
        const Experiment *experiment = diff->selections[version]->experiment;
        note_missing_data(table, experiment, version == OLD ? "Old run: " : "New run: ");
        FOR_EACH_RECORD (run, experiment->runs)
            if (run->lost_samples || run->throttled_ns)
                table_note(table, "The %s run lost samples, so its costs are too low.",
                           version == OLD ? "old" : "new");
    }
}

static Table *build_table(Diff *diff, bool for_people, Growth *growth) {
    join_rows(diff);
    judge_changes(diff);
    Table *table = table_new();
    table->view = "diff";
    table->default_top = CLAMP(count_significant(diff), FEWEST_ROWS_SHOWN, USUAL_TOP);
    table->empty = "Neither run has samples here.";
    add_columns(table, diff);
    for (unsigned i = 0; i < diff->changes->len; i++)
        if (has_any_value(diff, &g_array_index(diff->changes, Change, i)))
            add_row(table, diff, &g_array_index(diff->changes, Change, i));
    table->title = describe_whole(table, diff, growth);
    if (!for_people)
        table_note(table, "%s", table->title);
    add_notes(table, diff);
    return table;
}

Table *diff_compare(const Profile *old, const Profile *new, const Query *query, DiffOptions options,
                    Growth *growth, GError **error) {
    if (query->by && find_choice("--by", query->by, diff_keys, error) < 0)
        return nullptr;
    bool by_loop = query_is_by(query, "loop");
    options.totals |= by_loop;
    g_auto(Diff) diff = {.options = options,
                         .query = query_copy(query),
                         .changes = g_array_new(false, true, sizeof(Change))};
    query_set(&diff.query->view, by_loop ? "loops" : "hotspots");
    query_set(&diff.query->by, by_loop ? nullptr : query->by);
    query_set(&diff.query->sort, nullptr);
    diff.query->top = TOP_ALL;
    if (!run_view(&diff, OLD, old, error) || !run_view(&diff, NEW, new, error) ||
        !choose_measures(&diff, error))
        return nullptr;
    g_autoptr(Table) table = build_table(&diff, query->for_people, growth);
    return query_order_table(query, table, error) ? g_steal_pointer(&table) : nullptr;
}
