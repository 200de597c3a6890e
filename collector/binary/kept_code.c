#include "collector/binary/kept_code.h"

#include "collector/binary/returning.h"
#include "collector/binary/site_map.h"
#include "common/flow/graph.h"

typedef struct {
    Namer *namer;
    Id codes[MAX_PARTS];
    CodePart parts[MAX_PARTS];
    size_t count;
    bool has_indirect_jump;
    GArray *jumps; /* of KnownJump */
} Parts;

/* The Code of the part that holds `address`, or 0. */
static Id part_holding(const Parts *parts, uint64_t address) {
    for (size_t i = 0; i < parts->count; i++)
        if (code_part_holds(&parts->parts[i], address))
            return parts->codes[i];
    return 0;
}

static void add_part(Parts *parts, Id id) {
    const Code *code = &parts->namer->experiment->codes.at[id];
    size_t size;
    const uint8_t *bytes = binary_bytes(parts->namer->binary, code->address, &size);
    if (size < code->size || parts->count == MAX_PARTS || part_holding(parts, code->address))
        return;
    parts->codes[parts->count] = id;
    parts->parts[parts->count++] = (CodePart){code->address, bytes, code->size};
}

/* Names what an instruction calls or jumps to, which may turn out to be a cold part. */
static void follow(Parts *parts, const Outline *outline) {
    Namer *namer = parts->namer;
    parts->has_indirect_jump |= outline->flow == FLOW_INDIRECT_JUMP && !outline->target;
    if (!outline->target || part_holding(parts, outline->target))
        return;
    Id target = namer_target(namer, outline);
    if (namer->experiment->codes.at[target].main == parts->codes[0])
        add_part(parts, target);
    else if (outline_is_call(outline) && !call_returns(namer, outline))
        g_array_append_val(parts->jumps, ((KnownJump){outline->address, 0}));
}

static void add_jumps(const Parts *parts) {
    FlowInput input = {.parts = parts->parts,
                       .part_count = parts->count,
                       .jumps = (const KnownJump *)parts->jumps->data,
                       .jump_count = parts->jumps->len,
                       .read = binary_read,
                       .context = parts->namer->binary};
    g_autoptr(FlowGraph) graph = parts->has_indirect_jump ? flow_graph_new(&input) : nullptr;
    const KnownJump *jumps = graph ? graph->jumps : input.jumps;
    for (size_t i = 0; i < (graph ? graph->jump_count : input.jump_count); i++) {
        Jump jump = {part_holding(parts, jumps[i].from), jumps[i].from, jumps[i].to};
        if (jump.code)
            experiment_add_jump(parts->namer->experiment, jump);
    }
}

static void add_lines(Namer *namer, Id code, const CodePart *part) {
    g_autoptr(SiteMap) map = site_map_new(namer, code);
    Id previous = 0;
    for (uint64_t address = part->address, end;
         site_map_has_lines(map) && code_part_holds(part, address); address = end) {
        Id site = site_map_find(map, address, &end);
        if (site != previous)
            experiment_add_line(namer->experiment, (Line){code, address, site});
        previous = site;
    }
}

void keep_code(Namer *namer, Id code) {
    Experiment *experiment = namer->experiment;
    g_autoptr(GArray) jumps = g_array_new(false, false, sizeof(KnownJump));
    Parts parts = {.namer = namer, .jumps = jumps};
    add_part(&parts, experiment->codes.at[code].main ?: code);
    /* Only exceptions may lead to a cold part. */
    add_part(&parts, code);
    for (size_t i = 0; i < parts.count; i++) {
        const CodePart *part = &parts.parts[i];
        if (experiment->codes.at[parts.codes[i]].bytes)
            continue;
        Outline outline;
        for (size_t at = 0; at < part->size; at += outline.length)
            if (outline_decode(part->bytes + at, part->size - at, part->address + at, &outline))
                follow(&parts, &outline);
        Id bytes = experiment_add_bytes(experiment, part->bytes, part->size);
        experiment_amend_code(experiment, parts.codes[i])->bytes = bytes;
        add_lines(namer, parts.codes[i], part);
    }
    add_jumps(&parts);
}
