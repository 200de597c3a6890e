#include "collector/binary/unwind_entries.h"

#include <dwarf.h>

#include "common/cursor.h"

enum { HEADER_BYTES = 12, ROW_BYTES = 8 };

static Cursor cursor_at(const Binary *binary, uint64_t address) {
    size_t size = 0;
    const uint8_t *bytes = binary_bytes(binary, address, &size);
    return cursor_over(bytes, size);
}

static uint64_t read_relative(Cursor *cursor, uint64_t base) {
    return base + (int32_t)cursor_u32(cursor);
}

/* The code of the entry at `address`, which is empty for a common entry. Compilers encode it with
 * four relative bytes in all but the large code model; any other reading fails the callers' tests.
 */
static AddressRange entry_range(const Binary *binary, uint64_t address) {
    Cursor entry = cursor_at(binary, address + 4);
    bool common = !cursor_u32(&entry);
    uint64_t start = read_relative(&entry, address + 8), size = cursor_u32(&entry);
    return (AddressRange){start, common || entry.failed || size > INT32_MAX ? start : start + size};
}

static void find_header(UnwindEntries *entries) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary_elf(entries->binary), i, &segment); i++) {
        if (segment.p_type != PT_GNU_EH_FRAME)
            continue;
        static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                        DW_EH_PE_datarel | DW_EH_PE_sdata4};
        Cursor header = cursor_at(entries->binary, segment.p_vaddr);
        const uint8_t *encodings = cursor_take(&header, 8);
        uint64_t size = (uint64_t)cursor_u32(&header) * ROW_BYTES;
        if (cursor_take(&header, size) && !header.failed && !memcmp(encodings, usual, sizeof usual))
            entries->header =
                (AddressRange){segment.p_vaddr, segment.p_vaddr + HEADER_BYTES + size};
    }
}

static void scan_entries(UnwindEntries *entries) {
    GElf_Shdr section;
    if (!image_section(binary_image(entries->binary), ".eh_frame", &section))
        return;
    for (uint64_t at = 0, length = 1; at < section.sh_size && length; at += 4 + length) {
        Cursor entry = cursor_at(entries->binary, section.sh_addr + at);
        length = cursor_u32(&entry);
        AddressRange range = entry_range(entries->binary, section.sh_addr + at);
        if (length && binary_has_code_at(entries->binary, range.start))
            range_table_add(&entries->scanned, range.start, range.end, 0);
    }
    range_table_seal(&entries->scanned);
}

static bool search_header(const UnwindEntries *entries, uint64_t address, AddressRange *range) {
    uint64_t base = entries->header.start, start = 0, entry = 0;
    const uint8_t *rows = cursor_at(entries->binary, base).at + HEADER_BYTES;
    size_t low = 0, high = (entries->header.end - base - HEADER_BYTES) / ROW_BYTES;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        Cursor row = cursor_over(rows + middle * ROW_BYTES, ROW_BYTES);
        uint64_t row_start = read_relative(&row, base);
        if (row_start > address) {
            high = middle;
            continue;
        }
        low = middle + 1;
        start = row_start;
        entry = read_relative(&row, base);
    }
    *range = entry_range(entries->binary, entry);
    return low && range->start == start && range_holds(*range, address);
}

bool unwind_entries_find(UnwindEntries *entries, uint64_t address, AddressRange *range) {
    if (!entries->ready) {
        entries->ready = true;
        find_header(entries);
        if (!entries->header.end)
            scan_entries(entries);
    }
    if (entries->header.end)
        return search_header(entries, address, range);
    const RangeEntry *entry = range_table_find(&entries->scanned, address);
    if (entry)
        *range = (AddressRange){entry->start, entry->end};
    return entry;
}

void unwind_entries_clear(UnwindEntries *entries) {
    range_table_clear(&entries->scanned);
}
