#include "collector/unwind/rules.h"

#include <dwarf.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "collector/unwind/call_sites.h"
#include "collector/unwind/deduction.h"
#include "common/arithmetic.h"
#include "common/isa/entry_frame.h"
#include "common/known_names.h"

enum {
    RECENT_BITS = 13,
    /* The loader's entry code, which has no unwind information, is no longer than this. */
    LOADER_ENTRY_BYTES = 96,
};

struct Rules {
    Experiment *experiment;
    GHashTable *all;
    Deductions *deductions;
    GHashTable *plts;               /* by Binary */
    Rule *recent[1 << RECENT_BITS]; /* spares most frames the calls into `all` */
};

static guint hash_place(Id module, uint64_t address) {
    return hash_number(address ^ (uint64_t)module << 40);
}

static guint rule_hash(const void *key) {
    const Rule *rule = key;
    return hash_place(rule->module, rule->address);
}

static gboolean rule_equal(const void *a, const void *b) {
    const Rule *first = a, *second = b;
    return first->address == second->address && first->module == second->module;
}

Rules *rules_new(Experiment *experiment) {
    Rules *rules = g_new0(Rules, 1);
    rules->experiment = experiment;
    rules->all = g_hash_table_new_full(rule_hash, rule_equal, g_free, nullptr);
    rules->deductions = deductions_new();
    rules->plts = g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)plt_free);
    return rules;
}

void rules_free(Rules *rules) {
    if (!rules)
        return;
    g_hash_table_unref(rules->all);
    deductions_free(rules->deductions);
    g_hash_table_unref(rules->plts);
    g_free(rules);
}

Plt *rules_plt(Rules *rules, Binary *binary) {
    Plt *plt = g_hash_table_lookup(rules->plts, binary);
    if (!plt)
        g_hash_table_insert(rules->plts, binary, plt = plt_new(binary));
    return plt;
}

/* Reduces an expression to a Term, if it has that shape. `load` says that it gives an address. */
static bool term_from_expression(const Dwarf_Op *ops, size_t count, bool load, Term *term) {
    uint64_t base = UINT64_MAX, offset = 0;
    bool loaded = false;
    for (const Dwarf_Op *op = ops; op < ops + count; op++) {
        if (loaded && op->atom != DW_OP_stack_value)
            return false;
        if (op->atom == DW_OP_stack_value) {
            load = false;
        } else if (op->atom == DW_OP_call_frame_cfa) {
            base = BASE_CFA, offset = 0;
        } else if (op->atom >= DW_OP_breg0 && op->atom < DW_OP_breg0 + REGISTER_COUNT) {
            base = op->atom - DW_OP_breg0, offset = op->number;
        } else if (op->atom == DW_OP_bregx && op->number < REGISTER_COUNT) {
            base = op->number, offset = op->number2;
        } else if (op->atom == DW_OP_regx && op->number < REGISTER_COUNT) {
            base = op->number, offset = 0, load = false;
        } else if (op->atom == DW_OP_plus_uconst) {
            offset += op->number;
        } else if (op->atom == DW_OP_deref) {
            loaded = true;
        } else {
            return false;
        }
    }
    term->offset = (int32_t)offset, term->base = base, term->load = load || loaded;
    return base <= BASE_CFA && !(load && loaded) && term->offset == (int64_t)offset;
}

/* Fills in `rule`, which has room for every register, and gives its kind. */
static RuleKind read_frame(Dwarf_Frame *frame, Rule *rule) {
    Dwarf_Op scratch[3], *ops;
    size_t count;
    if (dwarf_frame_info(frame, nullptr, nullptr, &rule->signal) != REGISTER_PC ||
        dwarf_frame_register(frame, REGISTER_PC, scratch, &ops, &count))
        return RULE_NONE;
    if (!count)
        return ops ? RULE_ROOT : RULE_NONE;
    for (int number = REGISTER_PC; number >= 0; number--) {
        if (dwarf_frame_register(frame, number, scratch, &ops, &count))
            return RULE_COMPLEX;
        if (!count)
            continue;
        Term *term = &rule->saved[rule->saved_count];
        if (!term_from_expression(ops, count, true, term))
            return RULE_COMPLEX;
        term->target = number;
        bool implied =
            number == REGISTER_SP && term->base == BASE_CFA && !term->offset && !term->load;
        rule->saved_count += !implied;
    }
    if (dwarf_frame_cfa(frame, &ops, &count) || !count)
        return RULE_NONE;
    return term_from_expression(ops, count, false, &rule->cfa) && rule->cfa.base != BASE_CFA
               ? RULE_SIMPLE
               : RULE_COMPLEX;
}

static Dwarf_Frame *find_frame(Dwarf_CFI *cfi, uint64_t address) {
    Dwarf_Frame *frame;
    return cfi && !dwarf_cfi_addrframe(cfi, address, &frame) ? frame : nullptr;
}

static bool is_loader_entry(const Mapping *mapping, uint64_t address) {
    GElf_Ehdr header;
    return g_str_has_prefix(path_last_part(mapping->path), "ld-") &&
           gelf_getehdr(binary_elf(mapping->binary), &header) &&
           address - header.e_entry < LOADER_ENTRY_BYTES;
}

static bool begins_without_call(Binary *binary, uint64_t address) {
    AddressRange range;
    Outline calls[MAX_INSTRUCTION_BYTES];
    return binary_unwind_range(binary, address, &range) && range.start == address &&
           !calls_ending_at(binary, address, calls);
}

/* Some linkers give their stubs no unwind information. Up to its jump, a stub has pushed nothing.
 */
static bool is_before_stub_jump(Rules *rules, Binary *binary, uint64_t address) {
    AddressRange stub;
    const char *target;
    if (!plt_find_stub(rules_plt(rules, binary), address, &stub, &target) || !target)
        return false;
    Instruction next;
    for (uint64_t at = stub.start; at < address; at = outline_end(&next.outline)) {
        size_t size;
        const uint8_t *bytes = binary_bytes(binary, at, &size);
        if (!bytes || !instruction_decode(bytes, size, at, &next) ||
            next.outline.flow != FLOW_NEXT || instruction_writes(&next, REGISTER_SP))
            return false;
    }
    return true;
}

static void read_rule(Rules *rules, const Mapping *mapping, Rule *rule) {
    Binary *binary = mapping->binary;
    Dwarf_Frame *frame = find_frame(binary_eh_frame(binary), rule->address);
    if (!frame && is_loader_entry(mapping, rule->address)) {
        rule->kind = RULE_ROOT;
    } else if (!frame && is_before_stub_jump(rules, binary, rule->address)) {
        rule->kind = RULE_SIMPLE;
        rule->cfa = (Term){.offset = ENTRY_CFA_OFFSET, .base = REGISTER_SP};
        rule->saved[rule->saved_count++] = (Term){ENTRY_RETURN_OFFSET, BASE_CFA, true, REGISTER_PC};
    } else if (frame || (frame = find_frame(binary_debug_frame(binary), rule->address))) {
        rule->kind = read_frame(frame, rule);
    } else if (deductions_fill(rules->deductions, rule)) {
        rule->kind = RULE_SIMPLE;
    }
    AddressRange range;
    if (binary_code_range(binary, rule->address, &range))
        rule->function = range.start;
    rule->uncalled = rule->signal || begins_without_call(binary, rule->address + 1);
    free(frame);
}

static Rule *rule_new(Rules *rules, const Mapping *mapping, uint64_t address) {
    Rule *rule = g_malloc0(sizeof *rule + REGISTER_COUNT * sizeof(Term));
    *rule = (Rule){.address = address,
                   .module = mapping->module,
                   .function = address,
                   .binary = mapping->binary};
    if (mapping->binary)
        read_rule(rules, mapping, rule);
    return g_realloc(rule, sizeof *rule + rule->saved_count * sizeof(Term));
}

Rule *rules_find(Rules *rules, const Mapping *mapping, uint64_t address) {
    Rule key = {.address = address - mapping->bias, .module = mapping->module};
    Rule **recent = &rules->recent[hash_place(key.module, key.address) >> (32 - RECENT_BITS)];
    if (*recent && rule_equal(*recent, &key))
        return *recent;
    *recent = g_hash_table_lookup(rules->all, &key);
    if (!*recent) {
        *recent = rule_new(rules, mapping, key.address);
        g_hash_table_add(rules->all, *recent);
    }
    return *recent;
}

Id rules_location(Rules *rules, Rule *rule) {
    if (!rule->location)
        rule->location = experiment_add_location(
            rules->experiment, (Location){.module = rule->module, .address = rule->address});
    return rule->location;
}
