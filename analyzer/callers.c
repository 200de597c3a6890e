/* The `callers` view: a function between those that call it and those that it calls. */
#include "analyzer/costs.h"
#include "analyzer/function_names.h"
#include "analyzer/key_cells.h"
#include "analyzer/view.h"

/* A call from one of the named functions to another, as to an OpenMP body, stays inside them. */
static bool is_call(const bool *named, Id subject, Id other) {
    return named[subject] && (!named[other] || other == subject);
}

static uint32_t caller_key(const Profile *profile, const Frame *frame, void *named) {
    Id caller = profile->frames.at[frame->parent].function;
    return frame->parent && is_call(named, frame->function, caller) ? caller : NO_KEY;
}

static uint32_t self_key(const Profile *, const Frame *frame, void *named) {
    return ((const bool *)named)[frame->function] ? frame->function : NO_KEY;
}

static uint32_t callee_key(const Profile *profile, const Frame *frame, void *named) {
    Id caller = profile->frames.at[frame->parent].function;
    return frame->parent && is_call(named, caller, frame->function) ? frame->function : NO_KEY;
}

static void add_rows(Table *table, const Selection *selection, const char *relation,
                     FrameKeys keys) {
    const Profile *profile = selection->profile;
    g_autoptr(Costs) costs = costs_by_frame(selection, keys);
    for (Id id = 0; id < costs_key_count(costs); id++) {
        if (!costs_has(costs, id))
            continue;
        Row *row = table_add_row(table);
        row->ink = keys.key_of == self_key ? INK_STRONG : INK_PLAIN;
        table_put(table, cell_text(relation));
        row->target = table_put_function(table, profile, id);
        table_put_costs(table, costs, id);
    }
}

static Table *build_callers(const Selection *selection, GError **error) {
    static const Column columns[] = {
        {"relation", "", COLUMN_KEY | COLUMN_LEADING},
        {"function", "Function", COLUMN_KEY},
        {"module", "Module", COLUMN_KEY | COLUMN_OPTIONAL},
    };
    g_autofree bool *named = g_new0(bool, selection->experiment->functions.count);
    if (!functions_match(selection->profile, selection->query->function, named, error))
        return nullptr;
    Table *table = table_new();
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    table_add_cost_columns(table, selection, COSTS_TOTAL_FIRST);
    table->sort = "total_percent,self_percent,function";
    table->grouped_by = "relation";
    table->default_top = USUAL_TOP / 2;
    table->empty = "No sample has this function on its stack.";
    add_rows(table, selection, "caller", (FrameKeys){.key_of = caller_key, .context = named});
    add_rows(table, selection, "self", (FrameKeys){.key_of = self_key, .context = named});
    add_rows(table, selection, "callee", (FrameKeys){.key_of = callee_key, .context = named});
    return table;
}

const View callers_view = {
    .name = "callers",
    .summary = "who calls a function, and what it calls",
    .takes_function = true,
    .build = build_callers,
};
