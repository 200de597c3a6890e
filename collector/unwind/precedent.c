#include "collector/unwind/precedent.h"

/* Nearly every rule needs no other registers to find its caller's. */
typedef struct {
    uint64_t pc, sp, fp;
} State;

typedef struct {
    Frame frame;
    State state;
    /* The addresses that the caller's state was read from; 0 where it was computed. */
    State sources;
} Link;

struct Precedent {
    GArray *links; /* outermost first */
    uint64_t code_version;
    /* Of the walk in hand: */
    size_t standing; /* so many links hold in its memory, and lie no deeper than it has come */
    GArray *states;  /* innermost first; all 0 for a frame that a State does not describe */
};

Precedent *precedent_new(void) {
    Precedent *precedent = g_new0(Precedent, 1);
    precedent->links = g_array_new(false, false, sizeof(Link));
    precedent->states = g_array_new(false, false, sizeof(State));
    return precedent;
}

void precedent_free(Precedent *precedent) {
    g_array_unref(precedent->links);
    g_array_unref(precedent->states);
    g_free(precedent);
}

static inline bool still_holds(Memory *memory, uint64_t address, uint64_t value) {
    uint64_t word;
    return !address || (memory_read(memory, address, &word) && word == value);
}

void precedent_begin(Precedent *precedent, const AddressSpace *space, const Memory *memory) {
    if (precedent->code_version != address_space_code_version(space))
        g_array_set_size(precedent->links, 0);
    precedent->code_version = address_space_code_version(space);
    g_array_set_size(precedent->states, 0);
    Memory copy = {memory->bytes, memory->start, memory->size, nullptr};
    const Link *links = (const Link *)precedent->links->data;
    size_t count = precedent->links->len, standing = MIN(count, 1);
    for (; standing < count; standing++) {
        const State *sources = &links[standing].sources, *caller = &links[standing - 1].state;
        if (!still_holds(&copy, sources->pc, caller->pc) ||
            !still_holds(&copy, sources->fp, caller->fp) ||
            !still_holds(&copy, sources->sp, caller->sp))
            break;
    }
    precedent->standing = standing;
}

static State state_at(const Position *position) {
    const Registers *registers = &position->registers;
    if (!position->returning || !registers_has(registers, REGISTER_SP) ||
        !registers_has(registers, REGISTER_FP))
        return (State){};
    const uint64_t *value = registers->value;
    return (State){value[REGISTER_PC], value[REGISTER_SP], value[REGISTER_FP]};
}

size_t precedent_complete(Precedent *precedent, const Position *position, Frame *frames,
                          size_t room) {
    const Link *links = (const Link *)precedent->links->data;
    State state = state_at(position);
    while (precedent->standing && links[precedent->standing - 1].state.sp < state.sp)
        precedent->standing--;
    size_t count = precedent->standing;
    if (!count || count > room || memcmp(&links[count - 1].state, &state, sizeof state) != 0)
        return 0;
    for (size_t i = 0; i < count; i++)
        frames[i] = links[count - 1 - i].frame;
    return count;
}

void precedent_add(Precedent *precedent, const Position *position) {
    State state = state_at(position);
    g_array_append_val(precedent->states, state);
}

/* False if the term needs more than a State has, or its word is below the frame. */
static bool find_source(Term term, const State *state, uint64_t cfa, uint64_t *source) {
    uint64_t base = term.base == BASE_CFA ? cfa : term.base == REGISTER_SP ? state->sp : state->fp;
    *source = term.load ? base + term.offset : 0;
    return (term.base == BASE_CFA || term.base == REGISTER_SP || term.base == REGISTER_FP) &&
           (!term.load || *source >= state->sp);
}

/* False if the step to the caller depends on more than the link's state and sources. */
static bool find_sources(Link *link, const State *caller) {
    const Rule *rule = link->frame.rule;
    if (rule->kind != RULE_SIMPLE || !find_source(rule->cfa, &link->state, 0, &link->sources.sp))
        return false;
    for (const Term *term = rule->saved; term < rule->saved + rule->saved_count; term++) {
        uint64_t *source = term->target == REGISTER_PC   ? &link->sources.pc
                           : term->target == REGISTER_FP ? &link->sources.fp
                                                         : nullptr;
        if (term->target == REGISTER_SP ||
            (source && !find_source(*term, &link->state, caller->sp, source)))
            return false;
    }
    return true;
}

void precedent_end(Precedent *precedent, Walk walk) {
    if (walk.end != WALK_WHOLE)
        return;
    GArray *links = g_array_set_size(precedent->links, walk.count - precedent->states->len);
    for (size_t i = precedent->states->len; i--;) {
        Link link = {walk.frames[i], .state = g_array_index(precedent->states, State, i)};
        if (!link.state.sp ||
            (links->len && !find_sources(&link, &g_array_index(links, Link, links->len - 1).state)))
            break;
        g_array_append_val(links, link);
    }
}
