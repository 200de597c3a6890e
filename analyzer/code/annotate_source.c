#include <string.h>

#include "analyzer/code/annotate.h"
#include "analyzer/code/code_index.h"
#include "analyzer/numbering.h"
#include "common/arithmetic.h"

enum {
    WHOLE_UP_TO_LINES = 60,
    CONTEXT_LINES = 3,
    LONGEST_HEAD_LINES = 40, /* from a function's name to its first code */
};

/* A line that has code; or, with no key, lines of one function that have none. */
typedef struct {
    Id file, function;
    uint32_t first, last;
    uint32_t key;
} Span;

typedef struct {
    const Annotation *annotation;
    uint32_t *keys;            /* by Site */
    GArray *coded, *functions; /* of Span, by file and first line */
    Costs *costs;
    guint next; /* in `coded` */
    Span shown; /* the last row's line, as `last` */
    bool elides;
} Lister;

static int compare_spans(const void *left, const void *right) {
    const Span *a = left, *b = right;
    return ORDER(a->file, b->file) ?: ORDER(a->first, b->first) ?: ORDER(b->last, a->last);
}

/* A function spans its lines of code, its head, and the ends of its loops. */
static Span span_around(const Annotation *annotation, const Site *site) {
    const Function *function = &annotation->selection->experiment->functions.at[site->function];
    Span span = {site->file, site->function, site->line, site->line, NO_KEY};
    if (function->file == site->file && function->line && function->line < site->line &&
        site->line - function->line <= LONGEST_HEAD_LINES)
        span.first = function->line;
    const Statements *statements = &code_index_of(annotation->selection->profile)->statements;
    for (const Statement *loop = statement_at(statements, site); loop;
         loop = statement_around(statements, site, loop))
        span.last = MAX(span.last, loop->is.last_line);
    return span;
}

static void find_spans(Lister *lister) {
    const Experiment *experiment = lister->annotation->selection->experiment;
    g_autoptr(Numbering) lines = numbering_new(), functions = numbering_new();
    FOR_EACH_RECORD (site, experiment->sites) {
        uint32_t *key = &lister->keys[ID_OF(site, experiment->sites)];
        if (!lister->annotation->matches[site->function])
            continue;
        Id file = site->line ? site->file : 0;
        if ((*key = numbering_of(lines, file, site->line)) == lister->coded->len)
            g_array_append_vals(lister->coded,
                                &(Span){file, site->function, site->line, site->line, *key}, 1);
        Span span =
            site->line ? span_around(lister->annotation, site) : (Span){.function = site->function};
        uint32_t number = numbering_of(functions, site->function, file);
        if (number == lister->functions->len)
            g_array_append_val(lister->functions, span);
        Span *whole = &g_array_index(lister->functions, Span, number);
        whole->first = MIN(whole->first, span.first);
        whole->last = MAX(whole->last, span.last);
    }
    g_array_sort(lister->coded, compare_spans);
    g_array_sort(lister->functions, compare_spans);
}

static uint32_t line_key(const Profile *, const Frame *frame, void *context) {
    const Lister *lister = context;
    return lister->annotation->matches[frame->function] ? lister->keys[frame->site] : NO_KEY;
}

static void add_line(Lister *lister, Id function, Id file, uint32_t line, uint32_t key) {
    const Annotation *annotation = lister->annotation;
    const Selection *selection = annotation->selection;
    const char *path = experiment_text(selection->experiment, file);
    Table *table = annotation->table;
    if (annotation->is_listing && file != lister->shown.file)
        table_add_heading(table, path, INK_STRONG);
    else if (annotation->is_listing && line > lister->shown.last + 1)
        table_add_heading(table, selection->query->unicode ? "⋯" : "...", INK_DIM);
    lister->shown = (Span){file, .last = line};

    bool explains = !line && selection->query->for_people;
    table_add_row(table)->target = target_line(function, file, line);
    table_put(table, cell_path(path), cell_inked(cell_line(line), INK_DIM),
              cell_name(profile_function_name(selection->profile, function)),
              cell_source(explains ? "(code without a line)"
                                   : source_texts_line(annotation->texts, file, line)));
    annotation_put_costs(annotation, lister->costs, key);
}

/* Adds the lines after the last one shown, up to `last`, as far as the function and the file go. */
static void add_plain_lines(Lister *lister, const Span *function, uint32_t first, uint64_t last) {
    if (lister->shown.file == function->file)
        first = MAX(first, lister->shown.last + 1);
    last = MIN(last, function->last);
    last = MIN(last, source_texts_line_count(lister->annotation->texts, function->file));
    for (uint32_t line = MAX(first, function->first); line && line <= last; line++)
        add_line(lister, function->function, function->file, line, NO_KEY);
}

/* The closing brace of an inlined function has no code. */
static void take_in_closing_brace(const Lister *lister, Span *function) {
    const char *last = source_texts_line(lister->annotation->texts, function->file, function->last);
    const char *next =
        source_texts_line(lister->annotation->texts, function->file, function->last + 1);
    function->last += last && next && next[strspn(next, " \t")] == '}' && last[0] != '}' &&
                      strspn(next, " \t") < strspn(last, " \t");
}

static void add_function(Lister *lister, Span *function) {
    take_in_closing_brace(lister, function);
    uint64_t context = lister->elides ? CONTEXT_LINES : UINT32_MAX;
    uint64_t wanted_until = function->first + (lister->elides ? 0 : context);
    for (; lister->next < lister->coded->len; lister->next++) {
        const Span *line = &g_array_index(lister->coded, Span, lister->next);
        if (line->file != function->file || line->first > function->last)
            break;
        if (!costs_has(lister->costs, line->key))
            continue;
        if (line->first) {
            add_plain_lines(lister, function, 0, MIN(wanted_until, line->first - 1));
            add_plain_lines(lister, function, line->first - MIN(context, line->first),
                            line->first - 1);
        }
        add_line(lister, line->function, line->file, line->first, line->key);
        wanted_until = line->first + context;
    }
    add_plain_lines(lister, function, 0, wanted_until);
}

void annotate_source(const Annotation *annotation) {
    const Selection *selection = annotation->selection;
    const Column columns[] = {
        {"file", "File", COLUMN_KEY | (annotation->is_listing ? COLUMN_DATA_ONLY : 0)},
        {"line", "Line", COLUMN_KEY},
        {"function", "Function", COLUMN_DATA_ONLY},
        {"source", "Source", 0}};
    table_add_columns(annotation->table, columns, G_N_ELEMENTS(columns));
    table_add_cost_columns(annotation->table, selection, annotation->layout);
    annotation->table->prune_by =
        annotation->layout == COSTS_TOTAL_FIRST ? "total_percent" : "self_percent";
    annotation->table->empty = "No lines to show.";

    g_autofree uint32_t *keys = g_new0(uint32_t, selection->experiment->sites.count);
    g_autoptr(GArray) coded = g_array_new(false, false, sizeof(Span));
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(Span));
    Lister lister = {annotation, keys, coded, functions, .shown = {}};
    find_spans(&lister);
    g_autoptr(Costs) costs = lister.costs =
        costs_by_frame(selection, (FrameKeys){.key_of = line_key, .context = &lister});

    uint64_t line_count = 0;
    for (guint i = 0; i < functions->len; i++)
        line_count +=
            g_array_index(functions, Span, i).last - g_array_index(functions, Span, i).first;
    lister.elides = annotation->may_elide && line_count > WHOLE_UP_TO_LINES;
    for (guint i = 0; i < functions->len; i++)
        add_function(&lister, &g_array_index(functions, Span, i));
    if (lister.elides)
        table_note(annotation->table, "Lines far from any sample are left out; see --top all.");
}
