/* `ptu report loops`: the loops of the source, with their costs and what holds them back. */
#include <inttypes.h>

#include "analyzer/code/code_index.h"
#include "analyzer/code/loop_survey.h"
#include "analyzer/key_cells.h"
#include "analyzer/view.h"

enum { ROOMY_WIDTH = 100 };

static const char *hints_text(Table *table, unsigned hints) {
    static const char *const names[] = {"scalar", "strided", "call",       "division",
                                        "gather", "atomic",  "misaligned", "remainder"};
    g_autoptr(GString) text = g_string_new(nullptr);
    for (unsigned bit = 0; bit < G_N_ELEMENTS(names); bit++)
        if (hints >> bit & 1)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", names[bit]);
    return table_printf(table, "%s", text->str);
}

static void add_loop(Table *table, const Selection *selection, const LoopSurvey *survey,
                     const SurveyedLoop *loop) {
    const Experiment *experiment = selection->experiment;
    const LoopTraits *traits = &loop->traits;
    table_add_row(table)->target = target_line(loop->function, loop->file, loop->line);
    table_put_function(table, selection->profile, loop->function);
    table_put(table, cell_path(experiment_text(experiment, loop->file)), cell_line(loop->line),
              cell_if(!loop->line, cell_address(loop->address)), cell_id(loop->depth));
    if (!loop->line && selection->query->for_people)
        table_set(table, table->rows[table->row_count - 1], "file",
                  cell_text(table_printf(table, "0x%" PRIx64, loop->address)));
    table_put_costs(table, survey->costs, loop->key);
    table_put(table,
              cell_if(traits->vector_bits || (traits->known && !selection->query->for_people),
                      cell_count(traits->vector_bits)),
              cell_if(traits->stride_bytes, cell_signed(traits->stride_bytes)),
              cell_inked(cell_text(hints_text(table, traits->hints)), INK_WARNING));
}

static Table *build_loops(const Selection *selection, GError **) {
    unsigned detail = selection->query->width < ROOMY_WIDTH ? COLUMN_OPTIONAL : 0;
    const Column keys[] = {
        {"function", "Function", COLUMN_KEY},
        {"module", "Module", COLUMN_DATA_ONLY},
        {"file", "Loop at", COLUMN_KEY},
        {"line", "Line", COLUMN_KEY | COLUMN_JOINED},
        {"address", "Address", COLUMN_KEY | COLUMN_DATA_ONLY},
        {"depth", "Depth", COLUMN_KEY | detail},
    };
    static const Column traits[] = {
        {"vector_bits", "Vector", 0}, {"stride_bytes", "Stride", 0}, {"hints", "Hints", 0}};
    Table *table = table_new();
    table_add_columns(table, keys, G_N_ELEMENTS(keys));
    table_add_cost_columns(table, selection, COSTS_SELF_FIRST);
    table->columns[table_find_column(table, "self_seconds")].flags |= detail;
    table_add_columns(table, traits, G_N_ELEMENTS(traits));
    table->default_top = USUAL_TOP;
    table->empty = "No sample lies in a loop.";

    g_autoptr(LoopSurvey) survey = loop_survey_new(selection, 0);
    for (size_t i = 0; i < survey->count; i++)
        add_loop(table, selection, survey, &survey->loops[i]);
    if (survey->count && selection->query->for_people)
        table_note(table, "Vector is the width in bits. Stride is the longest step of an access, "
                          "in bytes for each iteration.");
    code_index_note_gaps(code_index_of(selection->profile), selection, table);
    return table;
}

const View loops_view = {
    .name = "loops",
    .summary = "hot loops, with their vector width, stride and what holds them back",
    .build = build_loops,
};
