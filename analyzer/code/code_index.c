#include "analyzer/code/code_index.h"

#include <string.h>

/* Several times what a collector keeps; records could name the same bytes over and over. */
enum { MAX_DECODED_BYTES = 32 << 20 };

typedef struct {
    const Experiment *experiment;
    Adjacency parts, lines, jumps; /* from a main Code to Codes, Lines and Jumps */
    size_t budget;
    uint32_t block_count, instruction_count; /* of the routines so far */
} Records;

static Id main_code(const Experiment *experiment, Id code) {
    return experiment->codes.at[code].main ?: code;
}

static Records group_records(const Experiment *experiment) {
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(Edge));
    Records records = {experiment, .budget = MAX_DECODED_BYTES};
    for (Id code = 1; code < experiment->codes.count; code++)
        if (experiment->codes.at[code].bytes)
            edges_add(edges, main_code(experiment, code), code);
    records.parts = adjacency_new(edges, experiment->codes.count, false);
    g_array_set_size(edges, 0);
    FOR_EACH_RECORD (line, experiment->lines)
        edges_add(edges, main_code(experiment, line->code), ID_OF(line, experiment->lines));
    records.lines = adjacency_new(edges, experiment->codes.count, false);
    g_array_set_size(edges, 0);
    FOR_EACH_RECORD (jump, experiment->jumps)
        edges_add(edges, main_code(experiment, jump->code), ID_OF(jump, experiment->jumps));
    records.jumps = adjacency_new(edges, experiment->codes.count, false);
    return records;
}

/* A main part has a lower Id than its cold parts, and so comes first. */
static FlowGraph *build_graph(Records *records, Id main) {
    const Experiment *experiment = records->experiment;
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(CodePart));
    g_autoptr(GArray) jumps = g_array_new(false, false, sizeof(KnownJump));
    FOR_EACH_NEIGHBOUR (id, records->parts, main) {
        const Code *code = &experiment->codes.at[*id];
        const String *bytes = &experiment->strings.at[code->bytes];
        CodePart part = {code->address, (const uint8_t *)bytes->bytes,
                         MIN(code->size, bytes->size)};
        if (part.size > records->budget)
            return nullptr;
        records->budget -= part.size;
        g_array_append_val(parts, part);
    }
    FOR_EACH_NEIGHBOUR (id, records->jumps, main) {
        KnownJump jump = {experiment->jumps.at[*id].from, experiment->jumps.at[*id].to};
        g_array_append_val(jumps, jump);
    }
    return flow_graph_new(&(FlowInput){.parts = (const CodePart *)parts->data,
                                       .part_count = parts->len,
                                       .jumps = (const KnownJump *)jumps->data,
                                       .jump_count = jumps->len});
}

static Id *find_sites(const Records *records, Id main, const FlowGraph *graph) {
    Id *sites = g_new0(Id, graph->instruction_count);
    FOR_EACH_NEIGHBOUR (id, records->lines, main) {
        const Line *line = &records->experiment->lines.at[*id];
        uint32_t instruction = flow_graph_find(graph, line->address);
        if (instruction != NO_INDEX)
            sites[instruction] = line->site;
    }
    const CodePart *next_part = graph->parts, *end = graph->parts + graph->part_count;
    for (uint32_t i = 0; i < graph->instruction_count; i++)
        if (next_part < end && graph->addresses[i] == next_part->address)
            next_part++;
        else if (!sites[i])
            sites[i] = sites[i - 1];
    return sites;
}

static Routine *routine_new(Records *records, Id main, const Statements *statements) {
    FlowGraph *graph = build_graph(records, main);
    if (!graph)
        return nullptr;
    Routine *routine = g_new(Routine, 1);
    *routine =
        (Routine){.experiment = records->experiment,
                  .code = main,
                  .graph = graph,
                  .nest = loop_nest_new(&graph->successors, graph->block_count, graph->entry),
                  .sites = find_sites(records, main, graph),
                  .first_block = records->block_count,
                  .first_instruction = records->instruction_count};
    records->block_count += graph->block_count;
    records->instruction_count += graph->instruction_count;
    routine_place_loops(routine, statements);
    return routine;
}

static void routine_free(Routine *routine) {
    flow_graph_free(routine->graph);
    loop_nest_free(routine->nest);
    g_free(routine->sites);
    g_free(routine->placements);
    g_free(routine);
}

static void add_routines(CodeIndex *index) {
    const Experiment *experiment = index->experiment;
    Records records = group_records(experiment);
    g_autofree Routine **by_code = g_new0(Routine *, experiment->codes.count);
    for (Id code = 1; code < experiment->codes.count; code++)
        if (adjacency_count(&records.parts, code) &&
            (by_code[code] = routine_new(&records, code, &index->statements)))
            g_ptr_array_add(index->routines, by_code[code]);
    adjacency_clear(&records.parts);
    adjacency_clear(&records.lines);
    adjacency_clear(&records.jumps);

    FOR_EACH_RECORD (location, experiment->locations) {
        const Routine *routine = by_code[main_code(experiment, location->code)];
        uint32_t instruction =
            routine ? flow_graph_find(routine->graph, location->address) : NO_INDEX;
        if (instruction == NO_INDEX)
            continue;
        uint32_t block = flow_graph_block_of(routine->graph, instruction);
        uint32_t loop = routine->nest->innermost[block];
        index->spots[ID_OF(location, experiment->locations)] =
            (Spot){routine, instruction, block, routine->placements[loop].counted_as};
    }
}

static void *build_index(const Profile *profile) {
    const Experiment *experiment = profile->experiment;
    CodeIndex *index = g_new(CodeIndex, 1);
    *index = (CodeIndex){.experiment = experiment,
                         .statements = statements_new(experiment),
                         .routines = g_ptr_array_new_with_free_func((GDestroyNotify)routine_free),
                         .spots = g_new0(Spot, experiment->locations.count),
                         .loops = g_array_new(false, false, sizeof(SourceLoop))};
    FOR_EACH_RECORD (run, experiment->runs)
        index->foreign |= strcmp(experiment_text(experiment, run->isa), ISA_NAME) != 0;
    if (!index->foreign)
        add_routines(index);
    code_index_join_loops(index);
    return index;
}

static void free_index(void *data) {
    CodeIndex *index = data;
    for (uint32_t key = 0; key < index->loops->len; key++)
        g_array_unref(source_loop_at(index, key)->copies);
    g_array_unref(index->loops);
    g_ptr_array_unref(index->routines);
    statements_clear(&index->statements);
    g_free(index->spots);
    g_free(index);
}

const CodeIndex *code_index_of(const Profile *profile) {
    static const Derived derived = {build_index, free_index};
    return profile_derived(profile, &derived);
}

/* A named location without any Code stands for no instruction, as an OpenMP barrier does. */
static bool lacks_bytes(const CodeIndex *index, Id id) {
    const Experiment *experiment = index->experiment;
    const Location *location = &experiment->locations.at[id];
    Id function = experiment->sites.at[location->site].function;
    return !index->spots[id].routine &&
           (location->code || experiment->functions.at[function].flags & FUNCTION_UNNAMED);
}

void code_index_note_gaps(const CodeIndex *index, const Selection *selection, Table *table) {
    if (index->foreign) {
        table_note(table, "The program did not run on %s, so its code is not decoded.", ISA_NAME);
        return;
    }
    double missing = 0;
    FOR_EACH_RECORD (stack, index->experiment->stacks)
        if (lacks_bytes(index, stack->location))
            missing +=
                selection_stack_cost(selection, ID_OF(stack, index->experiment->stacks))->weight;
    if (missing > 0.01 * selection->total->weight)
        table_note(table,
                   "%.0f%% of the samples lie in code whose bytes the experiment does not hold: "
                   "the kernel, generated code, or the cooler functions of a large program.",
                   100 * missing / selection->total->weight);
}
