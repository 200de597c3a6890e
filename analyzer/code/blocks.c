#include "analyzer/code/blocks.h"

#include "analyzer/code/hooks.h"
#include "analyzer/key_cells.h"
#include "analyzer/votes.h"

static uint32_t block_key(const Profile *profile, const Frame *frame, void *) {
    const Spot *spot = &code_index_of(profile)->spots[frame->location];
    return spot->routine ? spot->routine->first_block + spot->block : NO_KEY;
}

static uint32_t instruction_key(const Profile *profile, const Frame *frame, void *) {
    const Spot *spot = &code_index_of(profile)->spots[frame->location];
    return spot->routine ? spot->routine->first_instruction + spot->instruction : NO_KEY;
}

static uint32_t function_without_code(const Profile *profile, const Frame *frame, void *context) {
    return block_key(profile, frame, context) == NO_KEY ? frame->function : NO_KEY;
}

Costs *costs_by_block(const Selection *selection) {
    return costs_by_frame(selection, (FrameKeys){.key_of = block_key});
}

Costs *costs_by_instruction(const Selection *selection) {
    return costs_by_frame(selection, (FrameKeys){.key_of = instruction_key});
}

Id block_site(const Routine *routine, uint32_t block) {
    g_auto(Votes) votes = {};
    for (uint32_t i = routine->graph->blocks[block].first; i < routine->graph->blocks[block].end;
         i++)
        if (routine->experiment->sites.at[routine->sites[i]].line)
            votes_add(&votes, routine->sites[i], 1);
    return votes.leader;
}

static void add_row(Table *table, const Profile *profile, Id function, const Site *site) {
    table_add_row(table)->target = target_line(site->function ?: function, site->file, site->line);
    table_put_function(table, profile, function);
}

static void add_block(Table *table, const Profile *profile, const Routine *routine, uint32_t block,
                      const Costs *costs) {
    const Experiment *experiment = profile->experiment;
    const Block *it = &routine->graph->blocks[block];
    const Site *site = &experiment->sites.at[block_site(routine, block)];
    uint32_t loop = routine->placements[routine->nest->innermost[block]].key;
    g_autofree char *label = loop == NO_KEY ? nullptr : loop_label(profile, loop);
    add_row(table, profile, experiment->codes.at[routine->code].function, site);
    table_put_costs(table, costs, routine->first_block + block);
    table_put(
        table, cell_id(block + 1), cell_address(routine->graph->addresses[it->first]),
        cell_count(it->end - it->first), cell_path(experiment_text(experiment, site->file)),
        cell_line(site->line),
        cell_inked(cell_text(label ? table_printf(table, "in the %s", label) : ""), INK_ACCENT));
}

/* Code that was not kept has a row for each function, so that the rows still add up. */
Table *blocks_table(const Selection *selection) {
    static const Column function_columns[] = {{"function", "Function", COLUMN_KEY},
                                              {"module", "Module", COLUMN_KEY | COLUMN_DATA_ONLY}};
    static const Column block_columns[] = {{"block", "Block", 0},
                                           {"address", "Address", COLUMN_KEY},
                                           {"instructions", "Instr.", COLUMN_OPTIONAL},
                                           {"file", "Line", 0},
                                           {"line", "", COLUMN_JOINED},
                                           {"hints", "Hints", COLUMN_OPTIONAL}};
    Table *table = table_new();
    table_add_columns(table, function_columns, G_N_ELEMENTS(function_columns));
    table_add_cost_columns(table, selection, COSTS_SELF_FIRST);
    table_add_columns(table, block_columns, G_N_ELEMENTS(block_columns));
    table->sort = "self_percent,total_percent";
    table->default_top = USUAL_TOP;
    table->empty = "No samples.";

    const CodeIndex *index = code_index_of(selection->profile);
    g_autoptr(Costs) costs = costs_by_block(selection);
    for (guint i = 0; i < index->routines->len; i++) {
        const Routine *routine = index->routines->pdata[i];
        for (uint32_t block = 0; block < routine->graph->block_count; block++)
            if (costs_has(costs, routine->first_block + block))
                add_block(table, selection->profile, routine, block, costs);
    }
    g_autoptr(Costs) rest = costs_by_frame(selection, (FrameKeys){.key_of = function_without_code});
    for (Id function = 0; function < costs_key_count(rest); function++)
        if (costs_self(rest, function)->samples) {
            add_row(table, selection->profile, function, &(Site){});
            table_put_costs(table, rest, function);
        }
    code_index_note_gaps(index, selection, table);
    return table;
}
