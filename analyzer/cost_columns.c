/* The columns in which every view of code shows its costs. */
#include "analyzer/costs.h"

#include <string.h>

/* Indexes of events, as in selection_event_at(); -1 for one that was not recorded. */
typedef struct {
    int time, cycles, instructions;
} KnownEvents;

/* `names` ends with null. Modifiers after a colon make no difference. */
static bool is_named(const char *name, const char *const *names) {
    size_t length = strcspn(name, ":");
    for (; *names; names++)
        if (strlen(*names) == length && !g_ascii_strncasecmp(name, *names, length))
            return true;
    return false;
}

static KnownEvents find_known_events(const Selection *selection) {
    KnownEvents known = {selection_clock_index(selection), -1, -1};
    for (int i = selection->other_event_count; i >= 0; i--) {
        const char *name = selection_event_name(selection, i);
        if (is_named(name, (const char *const[]){"cycles", "cpu-cycles", nullptr}))
            known.cycles = i;
        else if (is_named(name, (const char *const[]){"instructions", nullptr}))
            known.instructions = i;
    }
    return known;
}

static bool has_cpi(KnownEvents known) {
    return known.cycles >= 0 && known.instructions >= 0;
}

static Cell cpi_of(KnownEvents known, const Cost *cost) {
    return cell_real((double)cost_weight_at(cost, known.cycles) /
                     (double)cost_weight_at(cost, known.instructions));
}

Cell cost_cpi(const Selection *selection, const Cost *cost) {
    KnownEvents known = find_known_events(selection);
    return has_cpi(known) && cost_weight_at(cost, known.instructions) ? cpi_of(known, cost)
                                                                      : cell_null();
}

/* The flags of the self or the total columns. */
typedef struct {
    const char *name, *title;
    unsigned flags;
    bool is_first;
} Side;

static void add_column(Table *table, Side side, const char *unit, const char *title,
                       unsigned flags) {
    table_add_column(table, table_printf(table, "%s_%s", side.name, unit), title,
                     side.flags | flags | COLUMN_LEADING);
}

static void add_side(Table *table, const Selection *selection, Side side) {
    add_column(table, side, "samples", "Samples", COLUMN_DATA_ONLY);
    add_column(table, side, "seconds", side.title, side.is_first ? 0 : COLUMN_OPTIONAL);
    add_column(table, side, "percent", table_printf(table, "%s %%", side.title),
               side.is_first ? COLUMN_BAR : 0);
    KnownEvents known = find_known_events(selection);
    unsigned detail = side.is_first ? 0 : COLUMN_DATA_ONLY;
    for (int i = 0; i <= (int)selection->other_event_count; i++) {
        const char *name = selection_event_name(selection, i);
        if (i != known.time)
            add_column(table, side, name, name, detail | (i > 1 ? COLUMN_OPTIONAL : 0));
    }
    side.flags &= ~COLUMN_SUMMABLE;
    if (has_cpi(known))
        add_column(table, side, "cpi", "CPI", detail);
}

void table_add_cost_columns(Table *table, const Selection *selection, CostLayout layout) {
    if (!profile_measured(selection->profile, MEASURED_STACKS)) {
        layout = COSTS_SELF_ONLY;
        table_note(table, "The experiment has no call stacks, so total costs are unknown.");
    }
    bool self_first = layout == COSTS_SELF_FIRST || layout == COSTS_SELF_ONLY;
    unsigned self = layout == COSTS_TOTAL_ONLY ? COLUMN_DATA_ONLY : 0;
    unsigned total = layout == COSTS_SELF_ONLY ? COLUMN_DATA_ONLY : 0;
    add_side(table, selection, (Side){"self", "Self", self | COLUMN_SUMMABLE, self_first});
    add_side(table, selection, (Side){"total", "Total", total, !self_first});
    if (find_known_events(selection).time < 0)
        table_note(table,
                   "The experiment has no clock event, so times are unknown; percentages "
                   "are of %s.",
                   selection_event_name(selection, 0));
}

static void put_side(Table *table, const Selection *selection, KnownEvents known,
                     const Cost *cost) {
    table_put(table, cell_count(cost->samples),
              known.time < 0 ? cell_null() : cell_nanoseconds(cost_weight_at(cost, known.time)),
              selection_percent(selection, cost->weight));
    for (int i = 0; i <= (int)selection->other_event_count; i++)
        if (i != known.time)
            table_put(table, cell_count(cost_weight_at(cost, i)));
    if (has_cpi(known))
        table_put(table, cpi_of(known, cost));
}

void table_put_cost_pair(Table *table, const Selection *selection, const Cost *self,
                         const Cost *total) {
    KnownEvents known = find_known_events(selection);
    Row *row = table->rows[table->row_count - 1];
    unsigned start = row->filled;
    put_side(table, selection, known, self);
    if (profile_measured(selection->profile, MEASURED_STACKS))
        put_side(table, selection, known, total);
    else
        row->filled += row->filled - start;
}

void table_put_costs(Table *table, const Costs *costs, uint32_t key) {
    table_put_cost_pair(table, costs_selection(costs), costs_self(costs, key),
                        costs_total(costs, key));
}
