#include "collector/binary/binary.h"

#include "collector/binary/debug_file.h"
#include "collector/binary/symbols.h"
#include "collector/binary/unwind_entries.h"

struct Binary {
    Image *image;
    GArray *segments; /* of GElf_Phdr: those that are loaded, cut to what the file holds */
    AddressRange extent;
    UnwindEntries unwind_entries;
    /* Each of these is looked for once, on demand. */
    Symbols *symbols;
    Dwarf_CFI *eh_frame, *debug_frame;
    Image *separate, *shared;
    Dwarf *dwarf, *shared_dwarf;
    bool sought_eh_frame, sought_debug_frame, sought_separate, sought_dwarf;
};

#define FOR_EACH_SEGMENT(segment, binary)                                                 \
    for (const GElf_Phdr *segment = (const GElf_Phdr *)(binary)->segments->data;          \
         segment < (const GElf_Phdr *)(binary)->segments->data + (binary)->segments->len; \
         segment++)

Binary *binary_new(Image *image) {
    Binary *binary = g_new0(Binary, 1);
    binary->image = image;
    binary->unwind_entries.binary = binary;
    binary->segments = g_array_sized_new(false, false, sizeof(GElf_Phdr), 4);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        segment.p_offset = MIN(segment.p_offset, image->size);
        segment.p_filesz = MIN(segment.p_filesz, image->size - segment.p_offset);
        if (!binary->segments->len || segment.p_vaddr < binary->extent.start)
            binary->extent.start = segment.p_vaddr;
        binary->extent.end = MAX(binary->extent.end, segment.p_vaddr + segment.p_memsz);
        g_array_append_val(binary->segments, segment);
    }
    return binary;
}

void binary_free(Binary *binary) {
    if (!binary)
        return;
    symbols_free(binary->symbols);
    unwind_entries_clear(&binary->unwind_entries);
    dwarf_cfi_end(binary->eh_frame);
    dwarf_end(binary->dwarf);
    dwarf_end(binary->shared_dwarf);
    image_free(binary->shared);
    image_free(binary->separate);
    image_free(binary->image);
    g_array_unref(binary->segments);
    g_free(binary);
}

Elf *binary_elf(Binary *binary) {
    return binary->image->elf;
}

const Image *binary_image(const Binary *binary) {
    return binary->image;
}

bool binary_has_dynamic(Binary *binary, int64_t tag, uint64_t bits) {
    GElf_Shdr header;
    Elf_Data *dynamic = elf_getdata(image_section(binary->image, ".dynamic", &header), nullptr);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(dynamic, i, &entry); i++)
        if (entry.d_tag == tag && (entry.d_un.d_val & bits) == bits)
            return true;
    return false;
}

bool binary_is_program(Binary *binary) {
    GElf_Ehdr file;
    return binary_has_dynamic(binary, DT_DEBUG, 0) ||
           binary_has_dynamic(binary, DT_FLAGS_1, DF_1_PIE) ||
           (gelf_getehdr(binary->image->elf, &file) && file.e_type == ET_EXEC);
}

AddressRange binary_extent(const Binary *binary) {
    return binary->extent;
}

/* lld and mold let segments share a page of the file, so a mapping overlaps its neighbours too. */
bool binary_file_base(const Binary *binary, AddressRange offsets, uint64_t *base) {
    uint64_t best = 0;
    FOR_EACH_SEGMENT (segment, binary) {
        uint64_t start = MAX(offsets.start, segment->p_offset);
        uint64_t end = MIN(offsets.end, segment->p_offset + segment->p_filesz);
        uint64_t fit = (end - start) | (uint64_t)(segment->p_flags & PF_X) << 63;
        if (start < end && fit > best) {
            best = fit;
            *base = segment->p_vaddr - segment->p_offset;
        }
    }
    return best;
}

static const GElf_Phdr *segment_at(const Binary *binary, uint64_t address) {
    FOR_EACH_SEGMENT (segment, binary)
        if (address - segment->p_vaddr < segment->p_filesz)
            return segment;
    return nullptr;
}

const uint8_t *binary_bytes(const Binary *binary, uint64_t address, size_t *size) {
    const GElf_Phdr *segment = segment_at(binary, address);
    *size = segment ? segment->p_filesz - (address - segment->p_vaddr) : 0;
    return segment ? binary->image->bytes + segment->p_offset + (address - segment->p_vaddr)
                   : nullptr;
}

const uint8_t *binary_read(void *binary, uint64_t address, size_t *size) {
    return binary_bytes(binary, address, size);
}

bool binary_has_code_at(const Binary *binary, uint64_t address) {
    const GElf_Phdr *segment = segment_at(binary, address);
    return segment && segment->p_flags & PF_X;
}

static bool first_time(bool *sought) {
    bool first = !*sought;
    *sought = true;
    return first;
}

static bool has_section(const Image *image, const char *name) {
    GElf_Shdr header;
    return image && image_section(image, name, &header);
}

static bool has_debug_info(const Image *image) {
    return has_section(image, ".debug_info") || has_section(image, ".zdebug_info");
}

const Image *binary_debug_image(Binary *binary) {
    if (has_debug_info(binary->image))
        return binary->image;
    if (first_time(&binary->sought_separate))
        binary->separate = debug_file_open(binary->image);
    return binary->separate ?: has_section(binary->image, ".debug_frame") ? binary->image : nullptr;
}

Dwarf *binary_dwarf(Binary *binary) {
    const Image *image = first_time(&binary->sought_dwarf) ? binary_debug_image(binary) : nullptr;
    if (!image || !(binary->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, nullptr)))
        return binary->dwarf;
    binary->shared = debug_file_open_shared(image, binary->dwarf);
    if (binary->shared)
        binary->shared_dwarf = dwarf_begin_elf(binary->shared->elf, DWARF_C_READ, nullptr);
    if (binary->shared_dwarf)
        dwarf_setalt(binary->dwarf, binary->shared_dwarf);
    return binary->dwarf;
}

Dwarf_CFI *binary_eh_frame(Binary *binary) {
    if (first_time(&binary->sought_eh_frame))
        binary->eh_frame = dwarf_getcfi_elf(binary->image->elf);
    return binary->eh_frame;
}

Dwarf_CFI *binary_debug_frame(Binary *binary) {
    if (first_time(&binary->sought_debug_frame) &&
        (has_section(binary_debug_image(binary), ".debug_frame") ||
         has_section(binary_debug_image(binary), ".zdebug_frame")))
        binary->debug_frame = dwarf_getcfi(binary_dwarf(binary));
    return binary->debug_frame;
}

Symbols *binary_symbols(Binary *binary) {
    if (!binary->symbols)
        binary->symbols = symbols_new(binary);
    return binary->symbols;
}

bool binary_cfa_at(Binary *binary, uint64_t address, Dwarf_Op *cfa) {
    g_autofree Dwarf_Frame *frame = nullptr;
    if (dwarf_cfi_addrframe(binary_eh_frame(binary), address, &frame))
        return false;
    Dwarf_Op *operations;
    size_t count;
    *cfa = !dwarf_frame_cfa(frame, &operations, &count) && count == 1 ? *operations : (Dwarf_Op){};
    return true;
}

bool binary_unwind_range(Binary *binary, uint64_t address, AddressRange *range) {
    return unwind_entries_find(&binary->unwind_entries, address, range);
}

bool binary_code_range(Binary *binary, uint64_t address, AddressRange *range) {
    Symbol symbol;
    if (binary_unwind_range(binary, address, range))
        return true;
    if (!symbols_find_code(binary_symbols(binary), address, &symbol))
        return false;
    *range = symbol.range;
    return true;
}

bool binary_code_part(Binary *binary, uint64_t address, CodePart *part) {
    AddressRange range;
    if (!binary_code_range(binary, address, &range))
        return false;
    size_t size;
    *part =
        (CodePart){range.start, binary_bytes(binary, range.start, &size), range.end - range.start};
    return part->bytes && range.end - range.start <= MIN(size, UINT32_MAX);
}

bool binary_variable_range(Binary *binary, uint64_t address, AddressRange *range) {
    Symbol symbol;
    if (!symbols_find_data(binary_symbols(binary), address, &symbol))
        return false;
    *range = symbol.range;
    return true;
}
