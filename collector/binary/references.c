#include "collector/binary/references.h"

#include <string.h>

#include "collector/binary/symbols.h"
#include "common/isa/instruction.h"

/* The referrer comes from the same source file, so it is seldom further away. */
enum { SEARCH_BYTES = 1 << 20 };

/* Whether any four bytes could be `target`, in full or as a distance from their end. That rules out
 * nearly all functions without decoding them. */
static bool may_refer(const uint8_t *bytes, size_t size, uint64_t address, uint64_t target) {
    for (size_t at = 0; at + sizeof(int32_t) <= size; at++) {
        int32_t value;
        memcpy(&value, bytes + at, sizeof value);
        if ((uint64_t)value == target || address + at + sizeof value + value == target)
            return true;
    }
    return false;
}

static bool refers_within(const Binary *binary, const RangeEntry *code, uint64_t target,
                          uint64_t *address) {
    size_t size;
    const uint8_t *bytes = binary_bytes(binary, code->start, &size);
    size = MIN(size, code->end - code->start);
    Outline outline;
    /* A near tail call takes a single byte for its distance. */
    if (!may_refer(bytes, size, code->start, target) && code->start - target > INT8_MAX &&
        target - code->end > INT8_MAX)
        return false;
    for (size_t at = 0; at < size; at += outline.length) {
        outline_decode(bytes + at, size - at, code->start + at, &outline);
        *address = outline.address;
        if (outline.target == target || may_refer(bytes + at, outline.length, *address, target))
            return true;
    }
    return false;
}

bool find_reference(Binary *binary, AddressRange function, uint64_t *address) {
    const RangeTable *all = symbols_functions(binary_symbols(binary));
    uint32_t before = range_table_rank(all, function.start - 1);
    uint32_t after = range_table_rank(all, function.start);
    for (;;) {
        uint64_t back = before ? function.start - all->at[before - 1].start : UINT64_MAX;
        uint64_t ahead = after < all->count ? all->at[after].start - function.start : UINT64_MAX;
        if (MIN(back, ahead) > SEARCH_BYTES)
            return false;
        const RangeEntry *next = back <= ahead ? &all->at[--before] : &all->at[after++];
        if (refers_within(binary, next, function.start, address))
            return true;
    }
}

const char *find_jumping_symbol(Binary *binary, uint64_t start) {
    const RangeTable *all = symbols_functions(binary_symbols(binary));
    for (const RangeEntry *entry = all->at; entry && entry < all->at + all->count; entry++) {
        uint64_t address;
        Symbol symbol;
        if (entry->end - entry->start <= MAX_INSTRUCTION_BYTES &&
            refers_within(binary, entry, start, &address) &&
            symbols_find_code(binary_symbols(binary), address, &symbol))
            return symbol.name;
    }
    return nullptr;
}
