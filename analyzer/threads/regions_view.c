/* The `regions` view: the work and the waiting in each OpenMP parallel region. */
#include "analyzer/threads/totals.h"
#include "analyzer/threads/view_parts.h"
#include "analyzer/view.h"

static const Column columns[] = {
    {"function", "Region in", COLUMN_KEY},
    {"file", "Line", COLUMN_KEY},
    {"line", "", COLUMN_KEY | COLUMN_JOINED},
    {"work_seconds", "Work", COLUMN_SUMMABLE},
    {"wait_seconds", "Wait", COLUMN_SUMMABLE},
    {"wait_percent", "Waiting", COLUMN_BAR},
    {"imbalance_percent", "Imbalance", 0},
    {"barrier_seconds", "At barriers", COLUMN_SUMMABLE | COLUMN_OPTIONAL},
    {"threads", "Threads", COLUMN_OPTIONAL},
};

static Table *build_regions(const Selection *selection, GError **) {
    const Experiment *experiment = selection->experiment;
    Table *table = table_new();
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    table->default_top = USUAL_TOP;
    table->empty = "No time was spent in OpenMP parallel regions.";
    g_autoptr(GArray) regions = totals_by_region(selection);
    for (unsigned i = 0; i < regions->len; i++) {
        const RegionTotals *region = &g_array_index(regions, RegionTotals, i);
        const Function *body = &experiment->functions.at[region->function];
        uint64_t all_ns = region->work_ns + region->wait_ns;
        table_add_row(table)->target = target_line(region->function, body->file, body->line);
        table_put(table, cell_name(experiment_text(experiment, body->name)),
                  cell_path(experiment_text(experiment, body->file)), cell_line(body->line),
                  cell_nanoseconds(region->work_ns), cell_nanoseconds(region->wait_ns),
                  cell_share(region->wait_ns, all_ns), cell_share(region->imbalance_ns, all_ns),
                  cell_nanoseconds(region->barrier_ns), cell_count(region->threads));
    }
    if (regions->len && selection->query->for_people)
        table_note(table, "Imbalance is the share of a region's time in which threads with less "
                          "work wait for the busiest.");
    if (regions->len)
        note_unmeasured_states(table, selection);
    return table;
}

const View regions_view = {
    .name = "regions",
    .summary = "work, waiting and imbalance in each OpenMP parallel region",
    .build = build_regions,
};
