/* Thread time in the summary: the totals of each state, and how many threads worked at once. */
#include "analyzer/threads/threads_summary.h"
#include "analyzer/threads/concurrency.h"
#include "analyzer/threads/totals.h"

enum { HISTOGRAM_ROWS = 5 };

/* The wall time in which from `first` up to `end` threads worked. */
static double time_at(const GArray *histogram, unsigned first, unsigned end) {
    double ns = 0;
    for (unsigned threads = first; threads < MIN(end, histogram->len); threads++)
        ns += g_array_index(histogram, double, threads);
    return ns;
}

static double average_of(const GArray *histogram) {
    double sum = 0;
    for (unsigned threads = 0; threads < histogram->len; threads++)
        sum += threads * time_at(histogram, threads, threads + 1);
    return sum / time_at(histogram, 0, histogram->len);
}

static void add_values(Table *summary, const Selection *selection, const StateTotals *all,
                       const GArray *histogram) {
    for (ThreadState state = 0; state < STATE_COUNT; state++)
        table_add_pair(summary, table_printf(summary, "%s_seconds", thread_state_name(state)),
                       cell_if(state <= STATE_SPIN || thread_states_measured(selection->profile),
                               cell_nanoseconds(all->ns[state])));
    if (all->mpi_ns || profile_has_ranks(selection->profile))
        table_add_pair(summary, "mpi_seconds", cell_nanoseconds(all->mpi_ns));
    table_add_pair(summary, "average_concurrency", cell_real(average_of(histogram)));
    for (unsigned threads = 0; threads < histogram->len; threads++)
        table_add_pair(summary, table_printf(summary, "concurrency_%u_seconds", threads),
                       cell_nanoseconds(time_at(histogram, threads, threads + 1)));
}

static const char *describe(Table *table, const StateTotals *all, const GArray *histogram) {
    double cpu_ns = (double)all->ns[STATE_WORK] + all->ns[STATE_SPIN];
    const char *spinning = all->ns[STATE_SPIN] <= cpu_ns / 100
                               ? ""
                               : table_printf(table, "; %.0f%% of CPU time is spinning",
                                              100 * all->ns[STATE_SPIN] / cpu_ns);
    return table_printf(table, "Concurrency: %.2f threads at work on average%s",
                        average_of(histogram), spinning);
}

/* No thread and one thread have rows of their own, since they mean stalled and serial. */
static Table *draw_histogram(const StateTotals *all, const GArray *histogram) {
    static const Column columns[] = {{"threads", "At work", COLUMN_KEY},
                                     {"seconds", "Wall time", 0},
                                     {"percent", "", COLUMN_BAR}};
    Table *table = table_new();
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    table->title = describe(table, all, histogram);
    double wall_ns = time_at(histogram, 0, histogram->len);
    for (unsigned first = 0, end, row = 0; first < histogram->len; first = end, row++) {
        end = first + (row < 2 ? 1 : MAX((histogram->len - first) / (HISTOGRAM_ROWS - row), 1));
        double ns = time_at(histogram, first, end);
        if (ns < wall_ns / 200)
            continue;
        table_add_pair(table,
                       end > first + 1 ? table_printf(table, "%u-%u", first, end - 1)
                                       : table_printf(table, "%u", first),
                       cell_nanoseconds(ns));
        table_put(table, cell_share(ns, wall_ns));
    }
    return table;
}

void threads_summarize(const Selection *selection, Table *summary) {
    if (selection->query->for_people && selection->experiment->threads.count <= 2)
        return;
    g_autoptr(GArray) ranks = totals_by_rank(selection);
    g_autoptr(GArray) histogram = concurrency_histogram(selection);
    StateTotals all = {};
    for (unsigned i = 0; i < ranks->len; i++)
        state_totals_add(&all, &g_array_index(ranks, StateTotals, i));
    if (!ranks->len)
        return;
    if (!selection->query->for_people)
        add_values(summary, selection, &all, histogram);
    else if (histogram->len)
        table_append_section(summary, draw_histogram(&all, histogram));
}
