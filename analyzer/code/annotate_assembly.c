/* People get a row for each block, with its instructions beneath it. Programs get the instructions
 * alone, or with --collapse the blocks alone, so that their rows add up. */
#include <inttypes.h>
#include <string.h>

#include "analyzer/code/annotate.h"
#include "analyzer/code/arrows.h"
#include "analyzer/code/blocks.h"
#include "analyzer/code/hooks.h"
#include "analyzer/numbering.h"

enum {
    WHOLE_UP_TO_INSTRUCTIONS = 120,
    MAX_INDENTS = 5,
    ROOMY_WIDTH = 100,
    MAX_QUOTED = 64,
    MAX_SUCCESSORS_SHOWN = 8,
};

typedef struct {
    const Annotation *annotation;
    Table *table;
    const Profile *profile;
    const Query *query;
    Costs *by_block, *by_instruction;
    Numbering *code_numbers; /* by module and address */
    GArray *code_functions;  /* by those numbers */
    GArray *jumps;           /* of Edge, between rows */
    /* Of the routine in hand: */
    const Routine *routine;
    Id last_site;
    uint32_t *quoted_in; /* by Site: the key, plus 1, of the last block that showed its text */
} Lister;

/* The outermost line of the functions asked for that led to this site; or 0. */
static Id matched_site(const Lister *lister, Id site) {
    const Site *sites = lister->profile->experiment->sites.at;
    Id found = 0;
    for (; site; site = sites[site].inlined_at)
        found = lister->annotation->matches[sites[site].function] ? site : found;
    return found;
}

static Id function_of(const Routine *routine) {
    return routine->experiment->codes.at[routine->code].function;
}

/* An inlined function is shown by the blocks that hold some of it. */
static bool is_wanted(const Lister *lister, uint32_t block) {
    const Routine *routine = lister->routine;
    if (lister->annotation->matches[function_of(routine)])
        return true;
    for (uint32_t i = routine->graph->blocks[block].first; i < routine->graph->blocks[block].end;
         i++)
        if (matched_site(lister, routine->sites[i]))
            return true;
    return false;
}

static bool is_padding(const FlowGraph *graph, uint32_t block) {
    if (block == graph->entry || adjacency_count(&graph->predecessors, block))
        return false;
    for (uint32_t i = graph->blocks[block].first; i < graph->blocks[block].end; i++)
        if (!(flow_graph_decode(graph, i).flags & INSTRUCTION_NO_OP))
            return false;
    return true;
}

static void append_successors(GString *text, const FlowGraph *graph, uint32_t block,
                              const char *prefix, unsigned most) {
    unsigned count = 0;
    FOR_EACH_NEIGHBOUR (to, graph->successors, block)
        if (count++ < most)
            g_string_append_printf(text, "%s%s%u", count > 1 ? " " : "", prefix, *to + 1);
    if (count > most)
        g_string_append_printf(text, " and %u more", count - most);
}

static GString *indented(const Lister *lister, uint32_t block, unsigned extra) {
    unsigned depth = MIN(block_loop_depth(lister->routine, block), MAX_INDENTS) + extra;
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "%*s", lister->query->for_people ? 2 * depth : 0, "");
    return text;
}

static const char *source_of(const Lister *lister, const Site *site) {
    return site->line ? source_texts_line(lister->annotation->texts, site->file, site->line)
                      : nullptr;
}

static void put_place(Lister *lister, uint32_t block, uint32_t instruction, const char *text,
                      Id site) {
    const Routine *routine = lister->routine;
    const Experiment *experiment = routine->experiment;
    Id shown = matched_site(lister, site) ?: site;
    const Site *at = &experiment->sites.at[shown];
    Id inner = experiment->sites.at[site].function;
    bool repeats = lister->query->for_people && shown == lister->last_site;
    lister->last_site = shown;

    g_autoptr(GString) successors = g_string_new(nullptr);
    if (!lister->query->for_people &&
        (!text || instruction + 1 == routine->graph->blocks[block].end))
        append_successors(successors, routine->graph, block, "", G_MAXUINT);

    table_add_row(lister->table)->target =
        target_line(at->function ?: function_of(routine), at->file, at->line);
    table_put(
        lister->table, cell_name(profile_function_name(lister->profile, function_of(routine))),
        cell_id(block + 1),
        cell_inked(cell_address(routine->graph->addresses[instruction]), INK_DIM), cell_null(),
        cell_source(text), cell_id(block_loop_depth(routine, block)), cell_text(successors->str),
        cell_if(!repeats, cell_inked(cell_path(experiment_text(experiment, at->file)), INK_DIM)),
        cell_if(!repeats, cell_line(at->line)),
        cell_if(!lister->query->for_people, cell_source(source_of(lister, at))),
        cell_if(inner != at->function, cell_name(profile_function_name(lister->profile, inner))));
}

static Row *last_row(const Lister *lister) {
    return lister->table->rows[lister->table->row_count - 1];
}

static void add_block(Lister *lister, uint32_t block) {
    const Routine *routine = lister->routine;
    const FlowGraph *graph = routine->graph;
    g_autoptr(GString) text = indented(lister, block, 0);
    g_string_append_printf(text, "B%u", block + 1);
    if (adjacency_count(&graph->successors, block))
        g_string_append(text, lister->query->unicode ? " → " : " -> ");
    append_successors(text, graph, block, "B", MAX_SUCCESSORS_SHOWN);
    uint32_t loop = routine->nest->innermost[block];
    if (loop && routine->nest->loops[loop].header == block) {
        g_autofree char *label = loop_label(lister->profile, routine->placements[loop].key);
        g_string_append_printf(text, ", %s", label);
    }
    lister->last_site = 0;
    put_place(lister, block, graph->blocks[block].first,
              lister->query->for_people ? text->str : nullptr, block_site(routine, block));
    annotation_put_costs(lister->annotation, lister->by_block, routine->first_block + block);
    last_row(lister)->ink = INK_STRONG;
    if (lister->query->collapse)
        return;
    lister->last_site = 0;
    static const char *const shown_beneath[] = {"address", "file", "line"};
    for (size_t i = 0; i < G_N_ELEMENTS(shown_beneath); i++)
        table_set(lister->table, last_row(lister), shown_beneath[i], cell_null());
}

static void append_target(const Lister *lister, GString *text, const Outline *outline) {
    const Routine *routine = lister->routine;
    uint32_t instruction = flow_graph_find(routine->graph, outline->target);
    if (instruction != NO_INDEX && !outline_is_call(outline)) {
        g_string_append_printf(text, " <B%u>",
                               flow_graph_block_of(routine->graph, instruction) + 1);
        return;
    }
    Id module = routine->experiment->codes.at[routine->code].module;
    uint32_t number = numbering_of(lister->code_numbers, module, outline->target);
    if (number < lister->code_functions->len)
        g_string_append_printf(
            text, " <%s>",
            profile_function_name(lister->profile,
                                  g_array_index(lister->code_functions, Id, number)));
}

/* A line's text comes before its first instruction, and again in each block that has samples. */
static void add_quote(Lister *lister, uint32_t block, Id site) {
    uint32_t key = lister->routine->first_block + block, *quoted_in = &lister->quoted_in[site];
    if (*quoted_in == key + 1 || (*quoted_in && !costs_has(lister->by_block, key)))
        return;
    *quoted_in = key + 1;
    const Site *at = &lister->profile->experiment->sites.at[site];
    const char *source = source_of(lister, at);
    if (!source)
        return;
    g_autoptr(GString) text =
        g_string_append(indented(lister, block, 1), source + strspn(source, " \t"));
    g_autofree char *valid = g_utf8_make_valid(text->str, -1);
    g_autofree char *clipped =
        g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), MAX_QUOTED));
    g_autofree char *quote =
        g_strconcat(clipped, strcmp(clipped, valid) == 0 ? "" : "...", nullptr);
    Row *row = table_add_row(lister->table);
    *row =
        (Row){.depth = 1, .ink = INK_GOOD, .target = target_line(at->function, at->file, at->line)};
    table_set(lister->table, row, "instruction", cell_source(quote));
}

static void add_instruction(Lister *lister, uint32_t block, uint32_t instruction) {
    const Routine *routine = lister->routine;
    if (lister->query->for_people)
        add_quote(lister, block, matched_site(lister, routine->sites[instruction]));
    size_t size;
    const uint8_t *bytes = flow_graph_bytes(routine->graph, instruction, &size);
    char formatted[INSTRUCTION_TEXT_BYTES];
    instruction_format(bytes, size, routine->graph->addresses[instruction], formatted);
    g_autoptr(GString) text = g_string_append(indented(lister, block, 1), formatted);
    Outline outline = flow_graph_outline(routine->graph, instruction);
    if (outline.target)
        append_target(lister, text, &outline);
    put_place(lister, block, instruction, text->str, routine->sites[instruction]);
    annotation_put_costs(lister->annotation, lister->by_instruction,
                         routine->first_instruction + instruction);
    last_row(lister)->depth = lister->query->for_people;
}

/* `rows` has for each block that is shown the rows at which jumps come in and go out. */
static void add_jumps(const Lister *lister, const Edge *rows) {
    const FlowGraph *graph = lister->routine->graph;
    for (uint32_t from = 0; from < graph->block_count; from++) {
        uint8_t flow = graph->blocks[from].flow;
        if (rows[from].to == NO_INDEX || (flow != FLOW_BRANCH && flow != FLOW_JUMP))
            continue;
        FOR_EACH_NEIGHBOUR (to, graph->successors, from)
            if (*to != from + 1 && rows[*to].to != NO_INDEX)
                edges_add(lister->jumps, rows[from].from, rows[*to].to);
    }
}

static void add_gap(const Lister *lister, uint32_t block_count) {
    Row *row = table_add_row(lister->table);
    row->ink = INK_DIM;
    table_set(lister->table, row, "instruction",
              cell_source(table_printf(lister->table, "(%u block%s without samples)", block_count,
                                       block_count > 1 ? "s" : "")));
    table_note(lister->table, "Blocks without samples are left out; see --top all.");
}

static void add_routine(Lister *lister) {
    const FlowGraph *graph = lister->routine->graph;
    const Query *query = lister->query;
    bool elides = lister->annotation->may_elide && !query->collapse &&
                  graph->instruction_count > WHOLE_UP_TO_INSTRUCTIONS;
    g_autofree Edge *rows = g_new(Edge, graph->block_count);
    uint32_t left_out = 0;
    for (uint32_t block = 0; block < graph->block_count; block++) {
        rows[block].to = NO_INDEX;
        bool is_cold = !costs_has(lister->by_block, lister->routine->first_block + block);
        if (!is_wanted(lister, block) || (is_cold && query->for_people && is_padding(graph, block)))
            continue;
        if (is_cold && elides) {
            left_out++;
            continue;
        }
        if (left_out)
            add_gap(lister, left_out);
        left_out = 0;
        rows[block].to = lister->table->row_count;
        if (query->for_people || query->collapse)
            add_block(lister, block);
        for (uint32_t i = graph->blocks[block].first;
             !query->collapse && i < graph->blocks[block].end; i++)
            add_instruction(lister, block, i);
        rows[block].from = lister->table->row_count - 1;
    }
    if (left_out)
        add_gap(lister, left_out);
    add_jumps(lister, rows);
}

/* The routines that are, or hold, a function asked for; of the latter only where it was sampled. */
static GPtrArray *find_routines(Lister *lister, const CodeIndex *index) {
    GPtrArray *routines = g_ptr_array_new();
    for (guint i = 0; i < index->routines->len; i++) {
        const Routine *routine = lister->routine = index->routines->pdata[i];
        bool wanted = lister->annotation->matches[function_of(routine)];
        for (uint32_t block = 0; !wanted && block < routine->graph->block_count; block++)
            wanted = costs_has(lister->by_block, routine->first_block + block) &&
                     is_wanted(lister, block);
        if (wanted)
            g_ptr_array_add(routines, (void *)routine);
    }
    return routines;
}

static void add_heading(const Lister *lister) {
    const Routine *routine = lister->routine;
    table_add_heading(lister->table,
                      table_printf(lister->table, "%s at 0x%" PRIx64,
                                   profile_function_name(lister->profile, function_of(routine)),
                                   routine->experiment->codes.at[routine->code].address),
                      INK_ACCENT);
}

static void add_columns(const Annotation *annotation) {
    unsigned detail = annotation->selection->query->width < ROOMY_WIDTH ? COLUMN_OPTIONAL : 0;
    const Column columns[] = {
        {"function", "Function", COLUMN_KEY | COLUMN_DATA_ONLY},
        {"block", "Block", COLUMN_DATA_ONLY},
        {"address", "Address", COLUMN_KEY},
        {"jumps", "", COLUMN_PEOPLE_ONLY},
        {"instruction", "Code", 0},
        {"loop_depth", "Loop depth", COLUMN_DATA_ONLY},
        {"successors", "Successors", COLUMN_DATA_ONLY},
        {"file", "Line", detail},
        {"line", "", COLUMN_JOINED},
        {"source", "Source", COLUMN_DATA_ONLY},
        {"inlined", "Inlined", COLUMN_DATA_ONLY},
    };
    table_add_columns(annotation->table, columns, G_N_ELEMENTS(columns));
    table_add_cost_columns(annotation->table, annotation->selection, annotation->layout);
    annotation->table->empty = "The experiment does not hold the machine code of this function.";
    annotation->table->sorts_top_only = true;
    if (!annotation->selection->query->for_people)
        annotation->table->prune_by = "self_percent";
    else if (!annotation->is_listing)
        annotation->table->sort = "self_percent";
}

void annotate_assembly(const Annotation *annotation) {
    const Selection *selection = annotation->selection;
    const CodeIndex *index = code_index_of(selection->profile);
    add_columns(annotation);
    g_autoptr(Costs) by_block = costs_by_block(selection),
                     by_instruction = costs_by_instruction(selection);
    g_autoptr(Numbering) code_numbers = numbering_new();
    g_autoptr(GArray) code_functions = g_array_new(false, false, sizeof(Id));
    FOR_EACH_RECORD (code, selection->experiment->codes)
        if (numbering_of(code_numbers, code->module, code->address) == code_functions->len)
            g_array_append_val(code_functions, code->function);
    g_autoptr(GArray) jumps = g_array_new(false, false, sizeof(Edge));
    g_autofree uint32_t *quoted_in = g_new0(uint32_t, selection->experiment->sites.count);
    Lister lister = {annotation, annotation->table,     selection->profile, selection->query,
                     by_block,   by_instruction,        code_numbers,       code_functions,
                     jumps,      .quoted_in = quoted_in};

    g_autoptr(GPtrArray) routines = find_routines(&lister, index);
    for (guint i = 0; i < routines->len; i++) {
        lister.routine = routines->pdata[i];
        if (annotation->is_listing &&
            (routines->len > 1 || !annotation->matches[function_of(lister.routine)]))
            add_heading(&lister);
        add_routine(&lister);
    }
    if (annotation->is_listing)
        arrows_draw(annotation->table, "jumps", jumps, selection->query->unicode);
    if (!routines->len)
        code_index_note_gaps(index, selection, annotation->table);
}
