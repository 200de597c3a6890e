/* The `sharing` view: a row for each contended cacheline. */
#include "analyzer/data/line_rows.h"
#include "analyzer/data/sharing.h"
#include "analyzer/view.h"

static void add_line(Table *table, const Selection *selection, const Sharing *sharing,
                     const ContendedLine *line) {
    g_autoptr(GArray) uses = line_uses_new(selection->profile, line->touched, nullptr);
    UseCounts counts = {};
    FOR_EACH_USE (use, uses)
        use_counts_add(&counts, &use->counts);
    Row *row = table_add_row(table);
    row->ink = verdict_ink(line->verdict);
    row->target = target_filter(FILTER_CACHELINE, line->address);
    table_put(table, cell_text(verdict_name(line->verdict)), cell_address(line->address),
              cell_text(line->object), cell_count(line->threads), cell_percent(line->percent),
              cell_text(evidence_name(line->evidence)), cell_count(counts.samples),
              cell_count(counts.reads), cell_count(counts.writes));
    table_set(table, row, "queued_percent", cell_percent(line->queued_percent));
    table_set_map(table, row, line->uses);
    table_set(table, row, "advice",
              cell_inked(cell_text(table_printf(table, "%s.", line->advice)), INK_NORMAL));
    if (selection->query->expand)
        table_expand_line(table, selection, row, uses, sharing->whole_weight);
}

static Table *build_sharing(const Selection *selection, GError **) {
    bool expand = selection->query->expand;
    unsigned detail = expand ? COLUMN_LEADING : COLUMN_DATA_ONLY;
    const Column columns[] = {
        {"verdict", "Sharing", COLUMN_LEADING},
        {"address", "Cacheline", COLUMN_KEY | COLUMN_LEADING | COLUMN_OPTIONAL},
        {"object", "Object", COLUMN_INDENTED | COLUMN_WRAPPED},
        {"threads", "Threads", COLUMN_LEADING | COLUMN_OPTIONAL},
        {"percent", "CPU time", COLUMN_LEADING | COLUMN_SUMMABLE},
        {"evidence", "Evidence", COLUMN_LEADING | (expand ? COLUMN_OPTIONAL : 0)},
        {"samples", "Samples", COLUMN_DATA_ONLY},
        {"reads", "Reads", detail},
        {"writes", "Writes", detail},
    };
    Table *table = table_new();
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    table_add_map_columns(table);
    table_add_column(table, "advice", "Fix", COLUMN_BELOW);
    if (expand)
        table_add_expansion_columns(table);
    table->default_top = USUAL_TOP / 2;
    if (!missing_addresses_note(selection))
        table->empty = "No cacheline that takes 0.5% of CPU time is contended.";

    g_autoptr(Sharing) sharing = sharing_new(selection);
    bool queued = false;
    for (size_t i = 0; i < sharing->count; i++)
        queued |= is_notably_queued(sharing->lines[i].percent, sharing->lines[i].queued_percent);
    table_add_column(table, "queued_percent", "Queued",
                     queued ? COLUMN_LEADING | COLUMN_OPTIONAL : COLUMN_DATA_ONLY);
    for (size_t i = 0; i < sharing->count; i++)
        add_line(table, selection, sharing, &sharing->lines[i]);
    for (guint i = 0; i < sharing->notes->len; i++)
        table_note(table, "%s", (const char *)sharing->notes->pdata[i]);
    if (expand && sharing->count && profile_measured(selection->profile, MEASURED_WATCHPOINTS))
        table_note(table, "Reads and writes count watchpoint hits as well as samples.");
    return table;
}

const View sharing_view = {
    .name = "sharing",
    .summary = "false and true sharing of cachelines, with the fix",
    .options = OPTION_EXPAND,
    .build = build_sharing,
};
