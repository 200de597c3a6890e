#include "analyzer/scaling.h"

#include <math.h>

#include "analyzer/threads/totals.h"
#include "common/arithmetic.h"

/* Growth counts if it is this share of the last run, and this many standard errors. */
constexpr double LEAST_GROWTH = 0.02;
constexpr int STANDARD_ERRORS = 3;

enum { GROWING_SHOWN = 8 };

typedef enum { SERIES_FUNCTION, SERIES_WAIT, SERIES_EVENT, SERIES_KINDS } SeriesKind;

static const struct {
    const char *name, *title, *column;
} kinds[] = {
    {"function", "Work that grows, summed over the threads", "Function"},
    {"wait", "Waits that grow, summed over the threads", "Function"},
    {"event", "Events that grow", "Event"},
};

/* One quantity over the runs: nanoseconds, or a count. */
typedef struct {
    SeriesKind kind;
    char *name;
    const char *reason;
    GArray *values;
    double growth;
} Series;

typedef struct {
    unsigned threads;
    double wall_ns, cpu_ns, sample_ns;
} Step;

struct Scaling {
    GArray *steps;
    GHashTable *series; /* by kind, reason and name */
};

static void series_free(void *data) {
    Series *series = data;
    g_free(series->name);
    g_array_unref(series->values);
    g_free(series);
}

Scaling *scaling_new(void) {
    Scaling *scaling = g_new(Scaling, 1);
    *scaling = (Scaling){g_array_new(false, false, sizeof(Step)),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, series_free)};
    return scaling;
}

void scaling_free(Scaling *scaling) {
    if (!scaling)
        return;
    g_array_unref(scaling->steps);
    g_hash_table_unref(scaling->series);
    g_free(scaling);
}

static void add_value(Scaling *scaling, SeriesKind kind, const char *name, const char *reason,
                      double value) {
    g_autofree char *key = g_strdup_printf("%d %s %s", kind, reason ?: "", name);
    Series *series = g_hash_table_lookup(scaling->series, key);
    if (!series) {
        series = g_new(Series, 1);
        *series =
            (Series){kind, g_strdup(name), reason, g_array_new(false, true, sizeof(double)), 0};
        g_hash_table_insert(scaling->series, g_steal_pointer(&key), series);
    }
    g_array_set_size(series->values, scaling->steps->len);
    g_array_index(series->values, double, scaling->steps->len - 1) += value;
}

static double value_at(const Series *series, unsigned step) {
    return step < series->values->len ? g_array_index(series->values, double, step) : 0;
}

static void add_work(Scaling *scaling, const Selection *selection) {
    const Profile *profile = selection->profile;
    for (Id stack = 1; stack < selection->experiment->stacks.count; stack++) {
        uint64_t ns = selection_stack_cost(selection, stack)->weight;
        if (ns && !reasons_of_running(reasons_of(profile), stack))
            add_value(scaling, SERIES_FUNCTION,
                      profile_function_name(profile, profile_leaf(profile, stack)->function),
                      nullptr, ns);
    }
}

static void add_waits(Scaling *scaling, const Selection *selection) {
    g_autoptr(GArray) waits = totals_by_waiting_function(selection);
    for (unsigned i = 0; i < waits->len; i++) {
        const WaitTotals *wait = &g_array_index(waits, WaitTotals, i);
        add_value(scaling, SERIES_WAIT, wait_function_name(selection->profile, wait),
                  reason_name(wait->reason), wait->spin_ns + wait->blocked_ns);
    }
}

bool scaling_add(Scaling *scaling, const Profile *profile, unsigned threads, GError **error) {
    g_autoptr(Selection) selection = selection_new(profile, &(Query){}, error);
    if (!selection)
        return false;
    const Experiment *experiment = profile->experiment;
    Step step = {threads, profile->wall_ns, experiment->runs.at[1].cpu_ns,
                 (double)selection->total->weight / MAX(selection->total->samples, 1)};
    g_array_append_val(scaling->steps, step);
    add_work(scaling, selection);
    add_waits(scaling, selection);
    for (unsigned i = 1; i <= selection->other_event_count; i++)
        add_value(scaling, SERIES_EVENT, selection_event_name(selection, i), nullptr,
                  cost_weight_at(selection->total, i));
    return true;
}

static int compare_growth(const void *a, const void *b) {
    const Series *first = *(Series *const *)a, *second = *(Series *const *)b;
    return ORDER(second->growth, first->growth) ?: strcmp(first->name, second->name);
}

static GPtrArray *growing(const Scaling *scaling, SeriesKind kind) {
    GPtrArray *found = g_ptr_array_new();
    unsigned last = scaling->steps->len - 1;
    const Step *step = &g_array_index(scaling->steps, Step, last);
    GHashTableIter all;
    g_hash_table_iter_init(&all, scaling->series);
    for (void *data; g_hash_table_iter_next(&all, nullptr, &data);) {
        Series *series = data;
        double before = value_at(series, 0), after = value_at(series, last);
        double least = kind == SERIES_EVENT
                           ? 5 * LEAST_GROWTH * before
                           : MAX(LEAST_GROWTH * step->cpu_ns,
                                 STANDARD_ERRORS * sqrt((before + after) * step->sample_ns));
        series->growth = after - before;
        if (series->kind == kind && series->growth > least)
            g_ptr_array_add(found, series);
    }
    g_ptr_array_sort(found, compare_growth);
    return found;
}

static Table *runs_table(const Scaling *scaling) {
    static const Column columns[] = {
        {"kind", "", COLUMN_DATA_ONLY},  {"threads", "Threads", 0},
        {"seconds", "Time", 0},          {"cpu_seconds", "CPU time", 0},
        {"speedup", "Speed-up", 0},      {"efficiency_percent", "Efficiency", COLUMN_BAR},
        {"name", "", COLUMN_DATA_ONLY},  {"reason", "", COLUMN_DATA_ONLY},
        {"count", "", COLUMN_DATA_ONLY},
    };
    Table *table = table_new();
    table->view = "scale";
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    const Step *first = &g_array_index(scaling->steps, Step, 0);
    for (const Step *step = first; step < first + scaling->steps->len; step++) {
        double speedup = first->wall_ns / step->wall_ns;
        table_add_row(table);
        table_put(table, cell_text("run"), cell_count(step->threads),
                  cell_nanoseconds(step->wall_ns), cell_nanoseconds(step->cpu_ns),
                  cell_real(speedup), cell_share(speedup * first->threads, step->threads));
    }
    return table;
}

static Cell value_cell(const Series *series, double value) {
    return series->kind == SERIES_EVENT ? cell_estimate(value) : cell_nanoseconds(value);
}

/* For programs: a row for each run. */
static void add_rows(Table *table, const Scaling *scaling, const Series *series) {
    for (unsigned i = 0; i < scaling->steps->len; i++) {
        Row *row = table_add_row(table);
        table_put(table, cell_text(kinds[series->kind].name),
                  cell_count(g_array_index(scaling->steps, Step, i).threads));
        table_set(table, row, series->kind == SERIES_EVENT ? "count" : "seconds",
                  value_cell(series, value_at(series, i)));
        table_set(table, row, "name", cell_name(series->name));
        table_set(table, row, "reason", cell_text(series->reason));
    }
}

/* For people: a column for each run. */
static Table *section_of(const Scaling *scaling, SeriesKind kind, const GPtrArray *found) {
    Table *table = table_new();
    table->title = kinds[kind].title;
    for (unsigned i = 0; i < scaling->steps->len; i++) {
        unsigned threads = g_array_index(scaling->steps, Step, i).threads;
        const char *title = table_printf(table, threads == 1 ? "%u thread" : "%u threads", threads);
        table_add_column(table, title, title, 0);
    }
    table_add_column(table, "growth", "Growth", 0);
    table_add_column(table, "name", kinds[kind].column, 0);
    table_add_column(table, "reason", "Reason", 0);
    for (unsigned n = 0; n < MIN(found->len, GROWING_SHOWN); n++) {
        const Series *series = found->pdata[n];
        table_add_row(table);
        for (unsigned i = 0; i < scaling->steps->len; i++)
            table_put(table, value_cell(series, value_at(series, i)));
        table_put(table, cell_inked(value_cell(series, series->growth), INK_WARNING),
                  cell_name(series->name), cell_text(series->reason));
    }
    if (found->len > GROWING_SHOWN)
        table_note(table, "%u more grow less; --format csv has all.", found->len - GROWING_SHOWN);
    return table;
}

Table *scaling_table(const Scaling *scaling, bool for_people) {
    Table *table = runs_table(scaling);
    for (SeriesKind kind = 0; kind < SERIES_KINDS; kind++) {
        g_autoptr(GPtrArray) found = growing(scaling, kind);
        if (for_people && found->len)
            table_append_section(table, section_of(scaling, kind, found));
        for (unsigned i = 0; i < found->len && !for_people; i++)
            add_rows(table, scaling, found->pdata[i]);
    }
    return table;
}
