/* The `threads` view: each thread's time by state. */
#include <math.h>

#include "analyzer/key_cells.h"
#include "analyzer/threads/totals.h"
#include "analyzer/threads/view_parts.h"
#include "analyzer/view.h"

enum { BAR_WIDTH = 20 };

static const Column thread_columns[] = {
    {"thread", "Thread", COLUMN_KEY}, {"name", "Name", 0}, {"tid", "TID", COLUMN_DATA_ONLY},
    {"pid", "PID", COLUMN_DATA_ONLY}, {"rank", "Rank", 0},
};
static const Column process_columns[] = {
    {"process", "Process", COLUMN_KEY}, {"name", "Name", 0}, {"rank", "Rank", 0}};
static const Column rank_columns[] = {{"rank", "Rank", COLUMN_KEY}, {"host", "Host", 0}};
static const Column state_columns[] = {
    {"work_seconds", "Work", COLUMN_SUMMABLE},
    {"spin_seconds", "Spin", COLUMN_SUMMABLE},
    {"blocked_seconds", "Blocked", COLUMN_SUMMABLE},
    {"preempted_seconds", "Preempted", COLUMN_SUMMABLE},
    {"mpi_seconds", "In MPI", COLUMN_SUMMABLE},
    {"lifetime_seconds", "Lifetime", COLUMN_DATA_ONLY},
    {"migrations", "Migrations", COLUMN_SUMMABLE | COLUMN_OPTIONAL},
    {"switches", "Switches", COLUMN_SUMMABLE | COLUMN_OPTIONAL},
    {"states", "", COLUMN_PEOPLE_ONLY | COLUMN_OPTIONAL},
};

static Cell lifetime_cell(const Selection *selection, Id thread) {
    return cell_nanoseconds(
        selection_overlap_ns(selection, selection->experiment->threads.at[thread].start_ns,
                             profile_thread_end_ns(selection->profile, thread)));
}

static const struct Grouping {
    const Column *columns;
    size_t column_count;
    GArray *(*totals)(const Selection *selection);
    Target (*put)(Table *table, const Profile *profile, Id id);
} groupings[] = {
    {thread_columns, G_N_ELEMENTS(thread_columns), totals_by_thread, table_put_thread},
    {process_columns, G_N_ELEMENTS(process_columns), totals_by_process, table_put_process},
    {rank_columns, G_N_ELEMENTS(rank_columns), totals_by_rank, table_put_run},
};
static const char *const keys[] = {"thread", "process", "rank", nullptr};

static void put_bar(Table *table, const Query *query, const StateTotals *totals,
                    double longest_ns) {
    g_auto(Strip) strip = strip_new(query);
    double sum_ns = 0;
    for (ThreadState state = 0; state < STATE_COUNT; state++) {
        sum_ns += totals->ns[state];
        strip_add(&strip, state,
                  MIN(round(BAR_WIDTH * sum_ns / longest_ns), BAR_WIDTH) - strip.inks->len);
    }
    table_put(table, cell_strip(strip));
}

static void put_states(Table *table, const Selection *selection, const StateTotals *totals,
                       bool uses_mpi, Cell lifetime) {
    bool measured = thread_states_measured(selection->profile);
    bool whole = measured && thread_time_keeps_stackless(selection);
    table_put(table, cell_nanoseconds(totals->ns[STATE_WORK]),
              cell_nanoseconds(totals->ns[STATE_SPIN]),
              cell_if(measured, cell_nanoseconds(totals->ns[STATE_BLOCKED])),
              cell_if(whole, cell_nanoseconds(totals->ns[STATE_PREEMPTED])),
              cell_if(uses_mpi, cell_nanoseconds(totals->mpi_ns)), lifetime,
              cell_if(whole && profile_measured(selection->profile,
                                                MEASURED_SWITCHES | MEASURED_CPU_NUMBERS),
                      cell_count(totals->migrations)),
              cell_if(whole, cell_count(totals->switches)));
}

static Table *build_threads(const Selection *selection, GError **) {
    const struct Grouping *grouping = groupings;
    while (!query_is_by(selection->query, keys[grouping - groupings]))
        grouping++;
    Table *table = table_new();
    table_add_columns(table, grouping->columns, grouping->column_count);
    table_add_columns(table, state_columns, G_N_ELEMENTS(state_columns));
    table->default_top = 2 * USUAL_TOP;
    table->empty = "No thread time was recorded.";

    g_autoptr(GArray) array = grouping->totals(selection);
    const StateTotals *all = (const StateTotals *)array->data;
    uint64_t longest_ns = 1;
    bool uses_mpi = profile_has_ranks(selection->profile);
    for (unsigned i = 0; i < array->len; i++) {
        longest_ns = MAX(longest_ns, state_totals_sum(&all[i]));
        uses_mpi |= all[i].mpi_ns > 0;
    }
    for (unsigned i = 0; i < array->len; i++) {
        Row *row = table_add_row(table);
        row->target = grouping->put(table, selection->profile, all[i].id);
        put_states(table, selection, &all[i], uses_mpi,
                   grouping->totals == totals_by_thread ? lifetime_cell(selection, all[i].id)
                                                        : cell_null());
        if (selection->query->for_people)
            put_bar(table, selection->query, &all[i], longest_ns);
    }
    /* Of many threads, people want to see the busy ones. */
    if (selection->query->for_people && array->len > table->default_top)
        table->sort = "work_seconds";
    note_unmeasured_states(table, selection);
    if (!thread_time_keeps_stackless(selection))
        table_note(table, "Preempted time, switches and unsampled kernel time have no stack, so "
                          "this filter leaves them out.");
    return table;
}

const View threads_view = {
    .name = "threads",
    .summary = "each thread's time as work, spinning, blocked or preempted",
    .keys = keys,
    .build = build_threads,
};
