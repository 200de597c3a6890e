/* The `waits` view: where threads spin or block, and for what. */
#include "analyzer/threads/totals.h"
#include "analyzer/threads/view_parts.h"
#include "analyzer/view.h"

static const Column columns[] = {
    {"seconds", "Wait", COLUMN_SUMMABLE | COLUMN_LEADING},
    {"percent", "Of all", COLUMN_SUMMABLE | COLUMN_LEADING | COLUMN_BAR},
    {"spin_seconds", "Spin", COLUMN_SUMMABLE | COLUMN_OPTIONAL},
    {"blocked_seconds", "Blocked", COLUMN_SUMMABLE | COLUMN_OPTIONAL},
    {"threads", "Threads", COLUMN_OPTIONAL},
};

typedef struct {
    uint64_t all_ns, blocked_ns, estimated_ns, seen_ns;
} Shares;

static void add_to_shares(void *context, const Stretch *stretch) {
    Shares *shares = context;
    if (stretch->reason != REASON_MPI_HELPER)
        shares->all_ns += stretch->ns;
    if (stretch->state != STATE_BLOCKED || stretch->reason == REASON_MPI_HELPER)
        return;
    shares->blocked_ns += stretch->ns;
    shares->seen_ns += stretch->reason != REASON_UNPLACED ? stretch->ns : 0;
    if (stretch->stack && stretch->ns < stretch->length_ns)
        shares->estimated_ns += stretch->ns;
}

static void add_wait(Table *table, const Selection *selection, const WaitTotals *wait,
                     uint64_t all_ns) {
    const Experiment *experiment = selection->experiment;
    const Site *site = &experiment->sites.at[wait->site];
    uint64_t ns = wait->spin_ns + wait->blocked_ns;
    table_add_row(table)->target = target_line(site->function, site->file, site->line);
    table_put(
        table, cell_name(wait_function_name(selection->profile, wait)),
        cell_text(reason_name(wait->reason)), cell_path(experiment_text(experiment, site->file)),
        cell_line(site->line), cell_nanoseconds(ns),
        cell_if(wait->reason != REASON_MPI_HELPER, cell_share(ns, all_ns)),
        cell_nanoseconds(wait->spin_ns),
        cell_if(thread_states_measured(selection->profile), cell_nanoseconds(wait->blocked_ns)),
        cell_count(wait->threads));
}

static Table *build_waits(const Selection *selection, GError **) {
    bool by_line = query_is_by(selection->query, "line");
    Table *table = table_new();
    table_add_column(table, "function", "Function", COLUMN_KEY);
    table_add_column(table, "reason", "Reason", COLUMN_KEY);
    table_add_column(table, "file", by_line ? "Line" : "Mostly at", by_line ? COLUMN_KEY : 0);
    table_add_column(table, "line", "", COLUMN_JOINED | (by_line ? COLUMN_KEY : 0));
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    table->default_top = USUAL_TOP;
    table->empty = "No thread waited.";

    Shares shares = {};
    thread_time_visit(selection, add_to_shares, &shares);
    g_autoptr(GArray) waits =
        by_line ? totals_by_wait(selection) : totals_by_waiting_function(selection);
    for (unsigned i = 0; i < waits->len; i++) {
        const WaitTotals *wait = &g_array_index(waits, WaitTotals, i);
        if (wait->reason == REASON_MPI_HELPER && selection->query->for_people)
            table_note(table, "The idle time of the MPI library's own threads is left out.");
        else
            add_wait(table, selection, wait, shares.all_ns);
        if (wait->reason == REASON_UNPLACED && wait->blocked_ns > shares.all_ns / 100)
            table_note(table, "[not placed] is blocked time that was measured, but %s.",
                       shares.seen_ns ? "not seen often enough to say where" : "not seen where");
    }
    if (shares.estimated_ns > shares.blocked_ns / 20)
        table_note(table,
                   "%.0f%% of the blocked time was in short waits: their sum is measured, "
                   "and their places are sampled.",
                   100.0 * shares.estimated_ns / shares.blocked_ns);
    note_unmeasured_states(table, selection);
    return table;
}

const View waits_view = {
    .name = "waits",
    .summary = "where threads spin or block, and for what",
    .keys = (const char *const[]){"function", "line", nullptr},
    .build = build_waits,
};
