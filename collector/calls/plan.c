#include "collector/calls/plan.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "collector/binary/plt.h"
#include "collector/binary/symbol_name.h"
#include "collector/binary/symbols.h"
#include "common/arithmetic.h"
#include "common/flow/graph.h"
#include "common/isa/detour.h"

static int compare_entries(const void *a, const void *b) {
    const Entry *first = a, *second = b;
    return ORDER(first->address, second->address);
}

static void add_entry(GArray *entries, uint64_t start, uint64_t end) {
    g_array_append_vals(entries, &(Entry){.address = start, .end = end}, 1);
}

/* Stripped functions are known by their unwind information. */
static void add_unwind_entries(GArray *entries, Binary *binary) {
    Elf *elf = binary_elf(binary);
    size_t names;
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
            elf_getshdrstrndx(elf, &names))
            continue;
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (!name || g_strv_contains(plt_sections, name))
            continue;
        AddressRange range;
        for (uint64_t at = header.sh_addr;
             at - header.sh_addr < header.sh_size && binary_has_code_at(binary, at); at++)
            if (binary_unwind_range(binary, at, &range)) {
                add_entry(entries, range.start, range.end);
                at = range.end - 1;
            }
    }
}

/* Entries that do not overlap, and whose bytes are all in the file. */
static GArray *find_entries(Binary *binary) {
    GArray *entries = g_array_new(false, false, sizeof(Entry));
    const RangeTable *symbols = symbols_functions(binary_symbols(binary));
    for (uint32_t i = 0; i < symbols->count; i++)
        add_entry(entries, symbols->at[i].start, symbols->at[i].end);
    add_unwind_entries(entries, binary);
    g_array_sort(entries, compare_entries);
    Entry *all = (Entry *)entries->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < entries->len; i++) {
        size_t size;
        if (!binary_has_code_at(binary, all[i].address) ||
            !binary_bytes(binary, all[i].address, &size) || all[i].end - all[i].address > size)
            continue;
        Entry next = all[i], *last = kept ? &all[kept - 1] : nullptr;
        if (last && last->end > next.address) {
            next.end = MAX(next.end, last->end);
            last->end = next.address;
            kept -= last->address == next.address;
        }
        all[kept++] = next;
    }
    return g_array_set_size(entries, kept);
}

/* A frame that is already set up, or a signal's, shows that no call leads here. */
static bool has_frame_at(Binary *binary, uint64_t address) {
    Dwarf_Op cfa;
    return binary_cfa_at(binary, address, &cfa) &&
           (cfa.atom != DW_OP_bregx || cfa.number != REGISTER_SP || cfa.number2 > sizeof(uint64_t));
}

/* gcc's `.part` is the rest of a function whose first tests may be inlined. It stands for that
 * function only if the function has no entry of its own, which would call it. */
static bool is_part(Binary *binary, uint64_t address) {
    Symbols *symbols = binary_symbols(binary);
    Symbol symbol, head;
    if (has_frame_at(binary, address))
        return true;
    if (!symbols_find_code(symbols, address, &symbol))
        return false;
    const char *suffix = strstr(symbol.name, ".part.");
    g_autofree char *name = suffix ? g_strndup(symbol.name, suffix - symbol.name) : nullptr;
    return symbol_traits(symbol.name) & (SYMBOL_COLD | SYMBOL_TWIN) ||
           (name && symbols_find_named(symbols, name, &symbol, &head));
}

/* Only the loader calls such an entry, whichever of its names the report shows. */
static bool is_resolver(Binary *binary, uint64_t address) {
    g_autoptr(GArray) aliases =
        symbols_aliases(binary_symbols(binary), &(Symbol){.range.start = address});
    for (unsigned i = 0; i < aliases->len; i++)
        if (g_array_index(aliases, Symbol, i).resolver)
            return true;
    return false;
}

/* The jump may reach past the function's last instruction into padding, up to `limit`. */
static CallObstacle measure_patch(Binary *binary, Entry *entry, uint64_t limit) {
    size_t size;
    const uint8_t *bytes = binary_bytes(binary, entry->address, &size);
    size = MIN(size, limit - entry->address);
    Instruction next;
    instruction_decode(bytes, size, entry->address, &next);
    entry->kept_size = next.flags & INSTRUCTION_LANDING ? next.outline.length : 0;
    bool ended = false;
    for (size_t at = entry->kept_size; at < entry->kept_size + (size_t)DETOUR_JUMP_BYTES;
         at += next.outline.length) {
        if (at >= size)
            return OBSTACLE_TOO_SHORT;
        instruction_decode(bytes + at, size - at, entry->address + at, &next);
        bool inside = entry->address + at < entry->end;
        if (ended ? !detour_is_padding(bytes + at, &next) : !inside)
            return inside ? OBSTACLE_JUMP_TARGET : OBSTACLE_TOO_SHORT;
        if (ended)
            continue;
        entry->moved_size += next.outline.length;
        if (outline_is_call(&next.outline) && entry->moved_size < DETOUR_JUMP_BYTES)
            return OBSTACLE_JUMP_TARGET; /* the callee would return into the patch */
        ended = next.outline.flow != FLOW_NEXT && next.outline.flow != FLOW_BRANCH;
    }
    uint64_t start = entry->address + entry->kept_size;
    DetourRequest trial = {bytes + entry->kept_size, entry->moved_size, start, start, start, 0};
    return detour_encode(&trial, &(Detour){}) ? OBSTACLE_NONE : OBSTACLE_IMMOVABLE;
}

static uint64_t patch_end(const Entry *entry) {
    return entry->address + entry->kept_size + MAX(entry->moved_size, DETOUR_JUMP_BYTES);
}

static int compare_with_patch(const void *key, const void *element) {
    const Entry *entry = element;
    uint64_t address = *(const uint64_t *)key;
    return address < entry->address
               ? -1
               : address >= (entry->obstacle ? entry->address + 1 : patch_end(entry));
}

static void check_transfer(GArray *entries, const Entry *from, uint64_t target, bool call) {
    if (target >= patch_end(from) && target < from->end)
        return;
    Entry *to = bsearch(&target, entries->data, entries->len, sizeof *to, compare_with_patch);
    if (!to || to->obstacle)
        return;
    if (to == from && !call && target <= to->address + to->kept_size)
        to->obstacle = OBSTACLE_LOOP;
    else if (target != to->address && target != to->address + to->kept_size)
        to->obstacle = OBSTACLE_JUMP_TARGET;
}

static void check_transfers(GArray *entries, Binary *binary, const Entry *from) {
    size_t size;
    CodePart code = {from->address, binary_bytes(binary, from->address, &size),
                     from->end - from->address};
    bool may_have_table = false;
    Outline next;
    for (uint32_t at = 0; at < code.size; at += next.length) {
        outline_decode(code.bytes + at, code.size - at, code.address + at, &next);
        if (next.flow == FLOW_BRANCH || next.flow == FLOW_JUMP || next.flow == FLOW_CALL)
            check_transfer(entries, from, next.target, next.flow == FLOW_CALL);
        may_have_table |= next.flow == FLOW_INDIRECT_JUMP && !next.target;
    }
    if (!may_have_table || from->obstacle)
        return;
    g_autoptr(FlowGraph) graph = flow_graph_new(
        &(FlowInput){.parts = &code, .part_count = 1, .read = binary_read, .context = binary});
    for (uint32_t i = 0; i < graph->jump_count; i++)
        check_transfer(entries, from, graph->jumps[i].to, false);
}

/* Detours are made from the file's bytes, which must be those that run. */
static bool has_text_relocations(Binary *binary) {
    return binary_has_dynamic(binary, DT_TEXTREL, 0) ||
           binary_has_dynamic(binary, DT_FLAGS, DF_TEXTREL);
}

const char *plan_obstacle(Binary *binary) {
    GElf_Shdr header;
    if (!binary)
        return "its file could not be read";
    if (image_section(binary_image(binary), ".go.buildinfo", &header))
        return "Go's runtime must know every address that its code runs at";
    return has_text_relocations(binary) ? "the loader rewrites its code" : nullptr;
}

GArray *plan_entries(Binary *binary) {
    GArray *entries = find_entries(binary);
    Entry *all = (Entry *)entries->data;
    for (unsigned i = 0; i < entries->len; i++) {
        all[i].part = is_part(binary, all[i].address);
        all[i].obstacle =
            is_resolver(binary, all[i].address)
                ? OBSTACLE_RESOLVER
                : measure_patch(binary, &all[i],
                                i + 1 < entries->len ? all[i + 1].address : UINT64_MAX);
    }
    for (unsigned i = 0; i < entries->len; i++)
        check_transfers(entries, binary, &all[i]);
    unsigned kept = 0;
    for (unsigned i = 0; i < entries->len; i++)
        if (!all[i].part)
            all[kept++] = all[i];
    return g_array_set_size(entries, kept);
}
