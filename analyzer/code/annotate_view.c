/* `ptu report annotate`: a function's source or machine code, with the cost of each line. */
#include "analyzer/code/annotate.h"
#include "analyzer/function_names.h"
#include "analyzer/view.h"

void annotation_put_costs(const Annotation *annotation, const Costs *costs, uint32_t key) {
    if (costs_has(costs, key) || !annotation->selection->query->for_people)
        table_put_costs(annotation->table, costs, key);
}

static uint32_t key_if_matched(const Profile *, const Frame *frame, void *matches) {
    return ((const bool *)matches)[frame->function] ? 0 : NO_KEY;
}

static bool has_lines(const Experiment *experiment, const bool *matches) {
    FOR_EACH_RECORD (site, experiment->sites)
        if (matches[site->function] && site->line)
            return true;
    return false;
}

/* Where a function calls next to nothing, totals would only repeat the self costs. */
static CostLayout layout_for(double self, double total, bool as_code) {
    return self >= 0.97 * total           ? COSTS_SELF_ONLY
           : as_code || 2 * self >= total ? COSTS_SELF_FIRST
                                          : COSTS_TOTAL_FIRST;
}

static Table *build_annotation(const Selection *selection, GError **error) {
    const Query *query = selection->query;
    g_autofree bool *matches = g_new0(bool, selection->experiment->functions.count);
    if (!functions_match(selection->profile, query->function, matches, error))
        return nullptr;
    g_autoptr(Costs) whole =
        costs_by_frame(selection, (FrameKeys){.key_of = key_if_matched, .context = matches});
    uint64_t self = costs_self(whole, 0)->weight, total = costs_total(whole, 0)->weight;
    double percent = 100.0 / MAX(selection->total->weight, 1);

    Table *table = table_new();
    table->title = table_printf(table, "%s: %.1f%% self, %.1f%% total", query->function,
                                self * percent, total * percent);
    g_autoptr(SourceTexts) texts = source_texts_new(selection, table);
    bool is_listing =
        query->for_people && !query->sort && (query->top == TOP_DEFAULT || query->top == TOP_ALL);
    bool as_code = query->assembly || query->collapse;
    Annotation annotation = {
        selection, matches,    .layout = layout_for(self, total, as_code), table,
        texts,     is_listing, is_listing && query->top == TOP_DEFAULT};
    (as_code ? annotate_assembly : annotate_source)(&annotation);
    if (g_str_has_prefix(query->function, "[omp "))
        table_note(table, "This is time in the OpenMP runtime: its callers have the source.");
    else if (!as_code && !has_lines(selection->experiment, matches))
        table_note(table,
                   "%s has no line information: build it with -g, or see its code with --asm.",
                   query->function);
    return table;
}

const View annotate_view = {
    .name = "annotate",
    .summary = "a function's source, or with --asm its machine code, with the cost of each line",
    .takes_function = true,
    .options = OPTION_ASM | OPTION_COLLAPSE,
    .build = build_annotation,
};
