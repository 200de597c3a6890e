#include "collector/unwind/call_sites.h"

#include "collector/binary/symbols.h"

/* A search that meets more functions than this gives up, and allows any. */
enum { REACH_LIMIT = 8 };

/* The functions that can be running directly under one call. */
typedef struct {
    bool any, searched; /* until it is searched, it holds only the call's own target */
    bool elsewhere;     /* and any of another module */
    unsigned count;
    uint64_t functions[REACH_LIMIT];
} Reach;

struct CallSites {
    Rules *rules;
    GHashTable *reaches; /* Rule → Reach */
};

CallSites *call_sites_new(Rules *rules) {
    CallSites *sites = g_new(CallSites, 1);
    sites->rules = rules;
    sites->reaches = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    return sites;
}

void call_sites_free(CallSites *sites) {
    if (!sites)
        return;
    g_hash_table_unref(sites->reaches);
    g_free(sites);
}

static bool reach_holds(const Reach *reach, uint64_t function) {
    for (unsigned i = 0; i < reach->count; i++)
        if (reach->functions[i] == function)
            return true;
    return false;
}

size_t calls_ending_at(Binary *binary, uint64_t end, Outline calls[MAX_INSTRUCTION_BYTES]) {
    size_t count = 0;
    for (size_t length = 1, size; length <= MAX_INSTRUCTION_BYTES; length++) {
        const uint8_t *bytes = binary_bytes(binary, end - length, &size);
        Outline *call = &calls[count];
        count += bytes && outline_decode(bytes, MIN(size, length), end - length, call) &&
                 call->length == length &&
                 (call->flow == FLOW_INDIRECT_CALL ||
                  (call->flow == FLOW_CALL && binary_has_code_at(binary, call->target)));
    }
    return count;
}

static void reach_add(Reach *reach, Binary *binary, uint64_t address) {
    AddressRange range;
    if (!binary_code_range(binary, address, &range) || reach->count == REACH_LIMIT)
        reach->any = true;
    else if (!reach_holds(reach, range.start))
        reach->functions[reach->count++] = range.start;
}

/* Adds where a call or jump leads. What goes through the PLT may be the module's own. */
static void reach_follow(Reach *reach, Rules *rules, Binary *binary, const Outline *transfer) {
    Plt *plt = rules_plt(rules, binary);
    const char *name = nullptr;
    AddressRange stub;
    Symbol own;
    if (transfer->flow == FLOW_INDIRECT_CALL || transfer->flow == FLOW_INDIRECT_JUMP) {
        name = transfer->target ? plt_slot_target(plt, transfer->target) : nullptr;
    } else if (!plt_find_stub(plt, transfer->target, &stub, &name)) {
        reach_add(reach, binary, transfer->target);
        return;
    }
    reach->elsewhere = true;
    if (!name)
        reach->any = true;
    else if (symbols_find_named(binary_symbols(binary), name, &(Symbol){}, &own))
        reach_add(reach, binary, own.range.start);
}

static Reach *reach_new(Rules *rules, Binary *binary, uint64_t end) {
    Reach *reach = g_new0(Reach, 1);
    Outline calls[MAX_INSTRUCTION_BYTES];
    for (size_t i = calls_ending_at(binary, end, calls); i--;)
        reach_follow(reach, rules, binary, &calls[i]);
    return reach;
}

/* Adds where tail calls and jumps to `.cold` parts lead. */
static void follow_jumps(Reach *reach, Rules *rules, Binary *binary, uint64_t function) {
    CodePart code;
    if (!binary_code_part(binary, function, &code)) {
        reach->any = true;
        return;
    }
    Outline next;
    for (uint64_t at = function; code_part_holds(&code, at) && !reach->any;
         at = outline_end(&next)) {
        reach->any = !outline_decode(code.bytes + (at - code.address),
                                     code.size - (at - code.address), at, &next);
        if (next.flow == FLOW_INDIRECT_JUMP ||
            ((next.flow == FLOW_JUMP || next.flow == FLOW_BRANCH) &&
             !code_part_holds(&code, next.target)))
            reach_follow(reach, rules, binary, &next);
    }
}

/* Another module could jump back into this one, to a callback. With `strict` that is ruled out. */
static bool reach_allows(const Reach *reach, const Rule *caller, const Rule *callee, bool strict) {
    if (reach->any || caller->module != callee->module)
        return reach->any || reach->elsewhere;
    return reach_holds(reach, callee->function) || (reach->elsewhere && !strict);
}

static bool may_lead_to(CallSites *sites, const Rule *caller, const Rule *callee, bool strict) {
    if (caller->signal || callee->signal || caller->address == caller->function || !caller->binary)
        return true;
    Reach *reach = g_hash_table_lookup(sites->reaches, caller);
    if (!reach) {
        reach = reach_new(sites->rules, caller->binary, caller->address + 1);
        g_hash_table_insert(sites->reaches, (void *)caller, reach);
    }
    if (!reach->searched && !reach_allows(reach, caller, callee, strict)) {
        reach->searched = true;
        for (unsigned i = 0; i < reach->count && !reach->any; i++)
            follow_jumps(reach, sites->rules, caller->binary, reach->functions[i]);
    }
    return reach_allows(reach, caller, callee, strict);
}

/* The first frame may have returned, and its place for a return address been used by any later
 * call: that is far likelier than a library's tail call of a callback. */
bool call_sites_allow(CallSites *sites, Walk walk) {
    for (size_t i = 1; i < walk.count; i++) {
        const Rule *caller = walk.frames[i].rule, *callee = walk.frames[i - 1].rule;
        bool repeated = i > 1 && caller == callee && callee == walk.frames[i - 2].rule;
        if (!repeated && !may_lead_to(sites, caller, callee, i == 1))
            return false;
    }
    return true;
}
