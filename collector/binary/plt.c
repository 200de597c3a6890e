#include "collector/binary/plt.h"

#include "collector/binary/symbols.h"
#include "common/isa/instruction.h"

enum { SHORT_STUB_BYTES = 8, STUB_BYTES = 16 };

struct Plt {
    Binary *binary;
    RangeTable sections; /* of stubs */
    RangeTable slots;    /* values are indexes into... */
    GPtrArray *targets;  /* ...these names; null until a slot is asked for */
};

static void add_sections(const Binary *binary, const char *const *names, RangeTable *table) {
    GElf_Shdr header;
    for (; *names; names++)
        if (image_section(binary_image(binary), *names, &header))
            range_table_add(table, header.sh_addr, header.sh_addr + header.sh_size, 0);
    range_table_seal(table);
}

const char *const plt_sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt", nullptr};

Plt *plt_new(Binary *binary) {
    Plt *plt = g_new0(Plt, 1);
    plt->binary = binary;
    add_sections(binary, plt_sections, &plt->sections);
    return plt;
}

void plt_free(Plt *plt) {
    if (!plt)
        return;
    range_table_clear(&plt->sections);
    range_table_clear(&plt->slots);
    g_clear_pointer(&plt->targets, g_ptr_array_unref);
    g_free(plt);
}

/* One without a symbol points within the binary: at the function, or at the code that chooses its
 * variant, which carries the function's name. */
static const char *relocation_target(Plt *plt, const GElf_Shdr *section, const GElf_Rela *entry) {
    Symbol local;
    if (!GELF_R_SYM(entry->r_info))
        return binary_has_code_at(plt->binary, entry->r_addend) &&
                       symbols_find_code(binary_symbols(plt->binary), entry->r_addend, &local)
                   ? local.name
                   : nullptr;
    Elf *elf = binary_elf(plt->binary);
    Elf_Scn *table = elf_getscn(elf, section->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    return gelf_getshdr(table, &header) &&
                   gelf_getsym(elf_getdata(table, nullptr), (int)GELF_R_SYM(entry->r_info), &symbol)
               ? elf_strptr(elf, header.sh_link, symbol.st_name)
               : nullptr;
}

static void read_slots(Plt *plt) {
    plt->targets = g_ptr_array_new();
    g_auto(RangeTable) tables = {};
    add_sections(plt->binary, (const char *const[]){".got", ".got.plt", nullptr}, &tables);
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(binary_elf(plt->binary), section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
            !(header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *data = elf_getdata(section, nullptr);
        GElf_Rela entry;
        for (int i = 0; gelf_getrela(data, i, &entry); i++) {
            if (!range_table_find(&tables, entry.r_offset))
                continue;
            range_table_add(&plt->slots, entry.r_offset, entry.r_offset + 1, plt->targets->len);
            g_ptr_array_add(plt->targets, (char *)relocation_target(plt, &header, &entry));
        }
    }
    range_table_seal(&plt->slots);
}

const char *plt_slot_target(Plt *plt, uint64_t slot) {
    if (!plt->targets)
        read_slots(plt);
    const RangeEntry *entry = range_table_find(&plt->slots, slot);
    return entry ? plt->targets->pdata[entry->value] : nullptr;
}

/* What the first jump in `range` calls, if it goes through a slot. */
static const char *stub_target(Plt *plt, AddressRange range) {
    size_t size;
    const uint8_t *bytes = binary_bytes(plt->binary, range.start, &size);
    size = MIN(size, range.end - range.start);
    Outline outline;
    for (size_t at = 0;
         at < size && outline_decode(bytes + at, size - at, range.start + at, &outline);
         at += outline.length)
        if (outline.flow != FLOW_NEXT)
            return outline.flow == FLOW_INDIRECT_JUMP ? plt_slot_target(plt, outline.target)
                                                      : nullptr;
    return nullptr;
}

static AddressRange nth_stub(const RangeEntry *section, uint64_t index, uint64_t size) {
    uint64_t start = section->start + index * size;
    return (AddressRange){start, MIN(start + size, section->end)};
}

/* Section headers often leave the size of stubs out. They are short if the first two are. */
bool plt_find_stub(Plt *plt, uint64_t address, AddressRange *range, const char **target) {
    const RangeEntry *section = range_table_find(&plt->sections, address);
    if (!section)
        return false;
    uint64_t size = stub_target(plt, nth_stub(section, 0, SHORT_STUB_BYTES)) &&
                            stub_target(plt, nth_stub(section, 1, SHORT_STUB_BYTES))
                        ? SHORT_STUB_BYTES
                        : STUB_BYTES;
    *range = nth_stub(section, (address - section->start) / size, size);
    *target = stub_target(plt, *range);
    return true;
}
