#include "analyzer/threads/code_clues.h"

#include <string.h>

#include "analyzer/code/statements.h"
#include "analyzer/threads/sole.h"
#include "common/arithmetic.h"
#include "common/isa/instruction.h"
#include "common/isa/spin_hint.h"
#include "common/known_names.h"

enum { SPIN_REACH_BYTES = 64, SPIN_LOOP_INSTRUCTIONS = 12, LONGEST_CALL_BYTES = 8 };

/* The bytes of a Code. */
typedef struct {
    const uint8_t *bytes;
    uint64_t start, size;
} Text;

struct CodeClues {
    const Experiment *experiment;
    Id *by_address; /* every Code, by module and then address */
    Id *first_line; /* of each Code */
    Id *next_line;  /* of each Line */
    Statements statements;
};

static Text text_of(const Experiment *experiment, Id code_id) {
    const Code *code = &experiment->codes.at[code_id];
    const String *bytes = &experiment->strings.at[code->bytes];
    return (Text){(const uint8_t *)bytes->bytes, code->address, bytes->size};
}

static bool text_holds(Text text, uint64_t address) {
    return address - text.start < text.size;
}

static bool text_decode(Text text, uint64_t address, Instruction *instruction) {
    uint64_t offset = address - text.start;
    return text_holds(text, address) &&
           instruction_decode(text.bytes + offset, text.size - offset, address, instruction);
}

static bool text_outline(Text text, uint64_t address, Outline *outline) {
    uint64_t offset = address - text.start;
    return text_holds(text, address) &&
           outline_decode(text.bytes + offset, text.size - offset, address, outline);
}

#define FOR_EACH_OUTLINE(outline, text)               \
    for (Outline outline = {.address = (text).start}; \
         text_outline(text, outline_end(&outline), &outline);)

/* A sample lands on a slow instruction or just after it. Both that are asked about are as long as
 * the spin hint. */
static bool is_at_or_after(Text text, uint64_t address, InstructionFlag flag) {
    Instruction instruction;
    return (text_decode(text, address, &instruction) && instruction.flags & flag) ||
           (text_decode(text, address - strlen(SPIN_HINT_BYTES), &instruction) &&
            instruction.flags & flag && outline_end(&instruction.outline) == address);
}

static bool writes_memory(const Instruction *instruction) {
    for (unsigned i = 0; i < instruction->access_count; i++)
        if (instruction->accesses[i].flags & ACCESS_WRITE)
            return true;
    return false;
}

/* Whether a path of at most `steps` instructions leads from `address` past a hint to `goal`. */
static bool spins_back(Text text, uint64_t address, uint64_t goal, unsigned steps, bool hinted) {
    Instruction instruction;
    if (!steps || !text_decode(text, address, &instruction) || writes_memory(&instruction))
        return false;
    hinted |= (instruction.flags & INSTRUCTION_SPIN_HINT) != 0;
    Flow flow = instruction.outline.flow;
    uint64_t ways[] = {flow == FLOW_NEXT || flow == FLOW_BRANCH ? outline_end(&instruction.outline)
                                                                : 0,
                       flow == FLOW_JUMP || flow == FLOW_BRANCH ? instruction.outline.target : 0};
    for (unsigned i = 0; i < G_N_ELEMENTS(ways); i++)
        if (ways[i] == goal ? hinted
                            : ways[i] && spins_back(text, ways[i], goal, steps - 1, hinted))
            return true;
    return false;
}

bool location_spins(const Experiment *experiment, Id location_id) {
    const Location *location = &experiment->locations.at[location_id];
    Text text = text_of(experiment, location->code);
    if (!text_holds(text, location->address))
        return false;
    uint64_t offset = location->address - text.start, from = offset - MIN(offset, SPIN_REACH_BYTES);
    return memmem(text.bytes + from, MIN(text.size - from, 2 * SPIN_REACH_BYTES), SPIN_HINT_BYTES,
                  strlen(SPIN_HINT_BYTES)) &&
           (is_at_or_after(text, location->address, INSTRUCTION_SPIN_HINT) ||
            spins_back(text, location->address, location->address, SPIN_LOOP_INSTRUCTIONS, false));
}

bool location_at_system_call(const Experiment *experiment, Id location_id) {
    const Location *location = &experiment->locations.at[location_id];
    const Function *function =
        &experiment->functions.at[experiment->sites.at[location->site].function];
    return name_matches_pattern(experiment_text(experiment, function->name), "*sched_yield*") ||
           is_at_or_after(text_of(experiment, location->code), location->address,
                          INSTRUCTION_SYSTEM_CALL);
}

bool location_follows_callback(const Experiment *experiment, Id location_id, bool *known) {
    const Location *location = &experiment->locations.at[location_id];
    Text text = text_of(experiment, location->code);
    bool after_callback = false, follows = false;
    *known = false;
    FOR_EACH_OUTLINE (outline, text) {
        if (!outline_is_call(&outline))
            continue;
        follows |= after_callback && outline_end(&outline) == location->address + 1;
        after_callback = outline.flow == FLOW_INDIRECT_CALL && !outline.target;
        *known |= after_callback;
    }
    return follows;
}

static int compare_place(const Code *code, Id module, uint64_t address) {
    return ORDER(code->module, module) ?: ORDER(code->address, address);
}

static int compare_codes(const void *a, const void *b, void *context) {
    const Code *codes = context, *other = &codes[*(const Id *)b];
    return compare_place(&codes[*(const Id *)a], other->module, other->address);
}

CodeClues *code_clues_new(const Experiment *experiment) {
    CodeClues *clues = g_new(CodeClues, 1);
    *clues = (CodeClues){experiment, g_new(Id, experiment->codes.count),
                         g_new0(Id, experiment->codes.count), g_new0(Id, experiment->lines.count),
                         statements_new(experiment)};
    for (Id code = 0; code < experiment->codes.count; code++)
        clues->by_address[code] = code;
    qsort_r(clues->by_address, experiment->codes.count, sizeof(Id), compare_codes,
            experiment->codes.at);
    FOR_EACH_RECORD (line, experiment->lines) {
        clues->next_line[ID_OF(line, experiment->lines)] = clues->first_line[line->code];
        clues->first_line[line->code] = ID_OF(line, experiment->lines);
    }
    return clues;
}

void code_clues_free(CodeClues *clues) {
    if (!clues)
        return;
    g_free(clues->by_address);
    g_free(clues->first_line);
    g_free(clues->next_line);
    statements_clear(&clues->statements);
    g_free(clues);
}

static Id code_starting_at(const CodeClues *clues, Id module, uint64_t address) {
    for (uint32_t low = 0, high = clues->experiment->codes.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        Id code = clues->by_address[middle];
        int order = compare_place(&clues->experiment->codes.at[code], module, address);
        if (!order)
            return code;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

/* Decoding backwards is a guess, which a target at the very start of some code confirms. */
Id code_clues_callee(const CodeClues *clues, Id location_id) {
    const Location *location = &clues->experiment->locations.at[location_id];
    Text text = text_of(clues->experiment, location->code);
    uint64_t end = location->address + 1;
    for (unsigned length = 2; length <= LONGEST_CALL_BYTES; length++) {
        Outline call;
        if (!text_outline(text, end - length, &call) || !outline_is_call(&call) ||
            call.length != length || !call.target)
            continue;
        Id callee = code_starting_at(clues, location->module, call.target);
        if (callee)
            return callee;
    }
    return 0;
}

static Id body_at(const CodeClues *clues, Id module, uint64_t address) {
    const Experiment *experiment = clues->experiment;
    Id function = experiment->codes.at[code_starting_at(clues, module, address)].function;
    return experiment->functions.at[function].flags & FUNCTION_OUTLINED ? function : 0;
}

/* The body whose address an instruction puts into a register, given those that registers hold. */
static Id body_loaded(const CodeClues *clues, Id module, const Effect *effect, const Id *bodies) {
    if (effect->kind != EFFECT_SUM || effect->second != OPERAND_NONE)
        return 0;
    if (effect->first == OPERAND_NONE)
        return body_at(clues, module, effect->constant);
    return effect->first < REGISTER_COUNT && !effect->constant ? bodies[effect->first] : 0;
}

/* Follows the registers in order of address, as compilers lay out the few that prepare a call. */
Id code_clues_passed_body(const CodeClues *clues, Id location_id) {
    const Location *location = &clues->experiment->locations.at[location_id];
    Text text = text_of(clues->experiment, location->code);
    Id bodies[REGISTER_COUNT] = {}, latest = 0;
    Instruction instruction;
    for (uint64_t address = text.start; text_decode(text, address, &instruction);) {
        address = outline_end(&instruction.outline);
        if (address > location->address)
            return latest;
        Id body = body_loaded(clues, location->module, &instruction.effect, bodies);
        for (unsigned number = 0; number < REGISTER_COUNT; number++)
            if (instruction_writes(&instruction, number))
                bodies[number] = number == instruction.effect.to ? body : 0;
        latest = outline_is_call(&instruction.outline) ? 0 : body ? body : latest;
    }
    return 0;
}

static const Line *line_at(const CodeClues *clues, Id code, uint64_t address) {
    const Line *lines = clues->experiment->lines.at, *best = lines;
    for (Id id = clues->first_line[code]; id; id = clues->next_line[id])
        if (lines[id].address <= address && lines[id].address >= best->address)
            best = &lines[id];
    return best;
}

static uint64_t instruction_start(Text text, uint64_t address) {
    FOR_EACH_OUTLINE (outline, text)
        if (outline_end(&outline) > address)
            return outline.address;
    return 0;
}

/* No barrier lies within a loop that is shared out: it is the one that ends that loop. */
static bool move_to_shared_loop(const CodeClues *clues, Site *site) {
    bool moved = false;
    for (const Statement *loop = statement_at(&clues->statements, site); loop;
         loop = statement_around(&clues->statements, site, loop))
        if (loop->is.shared) {
            site->line = loop->is.line;
            moved = true;
        }
    return moved;
}

Site code_clues_barrier_site(const CodeClues *clues, Id location_id) {
    const Experiment *experiment = clues->experiment;
    const Location *location = &experiment->locations.at[location_id];
    Text text = text_of(experiment, location->code);
    uint64_t call = instruction_start(text, location->address);
    Site own = experiment->sites.at[location->site], best = {};
    move_to_shared_loop(clues, &own);
    if (line_at(clues, location->code, call)->address == call)
        return own;
    /* Of the ways to the call, one out of a shared loop wins, and then the lowest line: the branch
     * that skips an empty loop has the loop's first line, or that of code before it. */
    bool best_shared = false, reached = true; /* by falling through; padding is not */
    FOR_EACH_OUTLINE (outline, text) {
        reached = outline.flow == FLOW_NEXT
                      ? reached
                      : outline.flow != FLOW_JUMP && outline.flow != FLOW_RETURN;
        if (outline.target != call && !(reached && outline_end(&outline) == call))
            continue;
        Id id = line_at(clues, location->code, outline.address)->site;
        Site site = experiment->sites.at[site_outermost(experiment, id)];
        bool shared = move_to_shared_loop(clues, &site);
        if (!best.function || (shared == best_shared ? site.line < best.line : shared)) {
            best = site;
            best_shared = shared;
        }
    }
    return best.function ? best : own;
}

Id code_clues_tail_call(const CodeClues *clues, Id code_id, Location *from) {
    const Code *codes = clues->experiment->codes.at, *code = &codes[code_id];
    Text text = text_of(clues->experiment, code_id);
    Id target = 0, site = 0;
    uint64_t address = 0;
    FOR_EACH_OUTLINE (outline, text) {
        if (outline_is_call(&outline) || !outline.target || text_holds(text, outline.target))
            continue;
        Id other = code_starting_at(clues, code->module, outline.target);
        if (codes[other].main == code_id)
            continue;
        if (address && other != target)
            return 0;
        target = other;
        address = outline_end(&outline) - 1;
        sole_note(&site, line_at(clues, code_id, address)->site);
    }
    if (sole_id(site))
        *from = (Location){code->module, address, site, code_id};
    return target;
}
