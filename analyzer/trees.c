/* The `tree` and `bottom-up` views. */
#include "analyzer/call_tree.h"
#include "analyzer/code/hooks.h"
#include "analyzer/view.h"

#include <stdlib.h>

#include "analyzer/key_cells.h"
#include "common/arithmetic.h"

/* People see the nodes with this share of the cost, but no fewer or more rows than these. */
enum { NOTABLE_PERCENT = 2, FEWEST_ROWS = 40, MOST_ROWS = 200 };

typedef struct {
    const CallTree *tree;
    const CallTree *original; /* if `tree` is inverted */
} Shown;

/* What a node is ranked by: it never grows with depth. */
static uint64_t node_weight(Shown shown, uint32_t node) {
    return (shown.original ? costs_self : costs_total)(shown.tree->costs, node)->weight;
}

static int compare_falling(const void *first, const void *second) {
    const uint64_t *a = first, *b = second;
    return ORDER(*b, *a);
}

/* A node that weighs less cannot be among the `top` rows, so it need not become one. */
static uint64_t least_weight_shown(Shown shown, size_t top) {
    uint32_t count = shown.tree->nodes->len - 1;
    if (top >= count)
        return 0;
    g_autofree uint64_t *weights = g_new(uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        weights[i] = node_weight(shown, i + 1);
    qsort(weights, count, sizeof *weights, compare_falling);
    return weights[top - 1];
}

static unsigned count_notable(Shown shown, const Selection *selection) {
    unsigned count = 0;
    for (uint32_t node = 1; node < shown.tree->nodes->len; node++)
        count += node_weight(shown, node) >= selection->total->weight / 100 * NOTABLE_PERCENT;
    return CLAMP(count, FEWEST_ROWS, MOST_ROWS);
}

/* Adds a row and fills it up to its costs. */
static void add_row(Table *table, const Profile *profile, const CallNode *node, uint32_t depth) {
    bool is_loop = node->loop != NO_KEY;
    Row *row = table_add_row(table);
    row->depth = depth;
    table_put(table, cell_id(depth));
    if (is_loop) {
        g_autofree char *label = loop_label(profile, node->loop);
        table_put(table, cell_inked(cell_text(label), INK_ACCENT), cell_null());
        row->target = loop_target(profile, node->loop);
    } else {
        row->target = table_put_function(table, profile, node->function);
    }
    table_put(table, cell_text(is_loop ? "loop" : "function"),
              cell_path(experiment_text(profile->experiment, row->target.file)),
              cell_line(row->target.line));
}

static void add_rows(Table *table, Shown shown, uint32_t id) {
    const Costs *costs = shown.tree->costs;
    const Selection *selection = costs_selection(costs);
    const CallNode *node = call_tree_node(shown.tree, id);
    uint32_t depth = node->level - 1;
    add_row(table, selection->profile, node, depth);
    table_put_costs(table, costs, id);
    for (uint32_t rest = shown.original ? node->rest : 0; rest; rest = node->parent) {
        node = call_tree_node(shown.original, rest);
        add_row(table, selection->profile, node, ++depth);
        table_put_cost_pair(table, selection, costs_self(costs, id), costs_self(costs, id));
    }
}

static Table *tree_table(const Selection *selection, Shown shown) {
    static const Column columns[] = {
        {"depth", "", COLUMN_DATA_ONLY},       {"function", "Function", COLUMN_INDENTED},
        {"module", "Module", COLUMN_OPTIONAL}, {"kind", "", COLUMN_DATA_ONLY},
        {"file", "", COLUMN_DATA_ONLY},        {"line", "", COLUMN_DATA_ONLY},
    };
    Table *table = table_new();
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    table_add_cost_columns(table, selection, shown.original ? COSTS_SELF_ONLY : COSTS_TOTAL_FIRST);
    bool has_totals = !shown.original && profile_measured(selection->profile, MEASURED_STACKS);
    table->prune_by = has_totals ? "total_percent" : "self_percent";
    table->sort = shown.original ? "self_percent,function" : "total_percent,self_percent,function";
    table->default_top = count_notable(shown, selection);
    table->empty = "No samples.";

    uint64_t least = least_weight_shown(shown, query_top(selection->query, table->default_top));
    g_autofree uint32_t *order = call_tree_order(shown.tree);
    for (uint32_t i = 1; i < shown.tree->nodes->len; i++) {
        uint32_t rest = shown.original ? call_tree_node(shown.tree, order[i])->rest : 0;
        if (node_weight(shown, order[i]) >= least)
            add_rows(table, shown, order[i]);
        else
            table->omitted += 1 + (rest ? call_tree_node(shown.original, rest)->level : 0);
    }
    return table;
}

static Table *build_tree(const Selection *selection, GError **) {
    g_autoptr(CallTree) tree =
        call_tree_new(selection, selection->query->loops ? CALL_TREE_LOOPS : CALL_TREE_FUNCTIONS);
    return tree_table(selection, (Shown){.tree = tree});
}

static Table *build_bottom_up(const Selection *selection, GError **) {
    g_autoptr(CallTree) tree = call_tree_new(selection, CALL_TREE_FUNCTIONS);
    g_autoptr(CallTree) inverted = call_tree_invert(tree);
    return tree_table(selection, (Shown){inverted, tree});
}

const View tree_view = {
    .name = "tree",
    .summary = "the call tree, from each thread's root down",
    .options = OPTION_LOOPS,
    .build = build_tree,
};

const View bottom_up_view = {
    .name = "bottom-up",
    .summary = "each hot function, and the paths that lead to it",
    .build = build_bottom_up,
};
