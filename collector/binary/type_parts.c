#include "collector/binary/type_parts.h"

#include <inttypes.h>

bool type_peel(Dwarf_Die *type) {
    Dwarf_Die defined;
    if (dwarf_peel_type(type, type))
        return false;
    if (die_link(type, DW_AT_signature, &defined))
        *type = defined;
    return true;
}

bool type_is_descriptor(Dwarf_Die *type) {
    return dwarf_tag(type) == DW_TAG_array_type && dwarf_hasattr(type, DW_AT_data_location);
}

/* A constant of fixed width carries no sign, and gcc uses only the signed form for a negative one.
 */
static bool constant(Dwarf_Die *die, unsigned name, int64_t *value) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    if (dwarf_formudata(dwarf_attr(die, name, &attribute), &number))
        return false;
    *value = (int64_t)number;
    return true;
}

/* Gives their number, in the order of the source. */
unsigned type_dimensions(Dwarf_Die *array, Dimension dimensions[DIMENSION_LIMIT]) {
    unsigned rank = 0;
    FOR_EACH_CHILD (range, array) {
        if (dwarf_tag(&range) != DW_TAG_subrange_type || rank == DIMENSION_LIMIT)
            continue;
        int64_t lower = die_language(array) == LANGUAGE_FORTRAN, upper, count = 0;
        constant(&range, DW_AT_lower_bound, &lower);
        if (constant(&range, DW_AT_upper_bound, &upper))
            count = (int64_t)((uint64_t)upper - (uint64_t)lower + 1);
        constant(&range, DW_AT_count, &count);
        dimensions[rank++] = (Dimension){MAX(count, 0), lower};
    }
    return rank;
}

uint64_t type_size(Dwarf_Die *type) {
    Dwarf_Die part = *type;
    uint64_t count = 1;
    for (int depth = 0; depth < DIE_DEPTH_LIMIT && type_peel(&part); depth++) {
        Dwarf_Word size;
        if (dwarf_tag(&part) != DW_TAG_array_type)
            return dwarf_aggregate_size(&part, &size) ? 0 : count * size;
        Dimension dimensions[DIMENSION_LIMIT];
        for (unsigned rank = type_dimensions(&part, dimensions); rank--;)
            count *= dimensions[rank].count;
        if (type_is_descriptor(&part) || !die_link(&part, DW_AT_type, &part))
            break;
    }
    return 0;
}

bool type_member_place(Dwarf_Die *die, Dwarf_Die *type, Member *member) {
    int tag = dwarf_tag(die);
    int64_t offset = 0, bit;
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
        dwarf_hasattr(die, DW_AT_declaration) || !die_link(die, DW_AT_type, type) ||
        (dwarf_hasattr(die, DW_AT_data_member_location) &&
         !constant(die, DW_AT_data_member_location, &offset)))
        return false;
    *member = (Member){.offset = offset, .size = type_size(type)};
    uint64_t bits = die_number(die, DW_AT_bit_size, 0);
    if (!bits)
        return true;
    /* Before DWARF 5 it is counted down from the top of a word. */
    uint64_t first = member->offset * 8;
    if (constant(die, DW_AT_data_bit_offset, &bit))
        first = bit;
    else if (constant(die, DW_AT_bit_offset, &bit))
        first += die_number(die, DW_AT_byte_size, member->size) * 8 - (uint64_t)bit - bits;
    member->offset = first / 8;
    member->size = (first + bits + 7) / 8 - first / 8;
    return true;
}

bool is_library_name(const char *name) {
    return name && (g_str_has_prefix(name, "__") || g_str_has_prefix(name, "_M_"));
}

static bool narrow_to_member(Dwarf_Die *type, uint64_t *offset, GString *path) {
    Dwarf_Die owner = *type;
    FOR_EACH_CHILD (child, &owner) {
        Member member;
        if (!type_member_place(&child, type, &member) || *offset < member.offset ||
            *offset - member.offset >= MAX(member.size, 1) ||
            (member.size == 1 && dwarf_tag(&child) == DW_TAG_inheritance))
            continue;
        const char *name = dwarf_diename(&child);
        if (name && !is_library_name(name))
            g_string_append_printf(path, "%c%s",
                                   die_language(&owner) == LANGUAGE_FORTRAN ? '%' : '.', name);
        *offset -= member.offset;
        return true;
    }
    return false;
}

static bool narrow_to_element(Dwarf_Die *type, uint64_t *offset, GString *path) {
    Dimension dimensions[DIMENSION_LIMIT];
    unsigned rank = type_dimensions(type, dimensions);
    bool fortran = die_language(type) == LANGUAGE_FORTRAN;
    uint64_t size = die_link(type, DW_AT_type, type) ? type_size(type) : 0;
    if (!size)
        return false;
    int64_t subscripts[DIMENSION_LIMIT];
    uint64_t index = *offset / size;
    for (unsigned step = 0; step < rank; step++) {
        unsigned i = fortran ? step : rank - 1 - step;
        uint64_t count = dimensions[i].count ?: UINT64_MAX;
        subscripts[i] = (int64_t)(index % count + (uint64_t)dimensions[i].lower_bound);
        index /= count;
    }
    for (unsigned i = 0; i < rank; i++)
        g_string_append_printf(path, "%s%" PRId64 "%s",
                               !fortran ? "["
                               : i      ? ","
                                        : "(",
                               subscripts[i],
                               !fortran        ? "]"
                               : i + 1 == rank ? ")"
                                               : "");
    *offset %= size;
    return true;
}

bool type_narrow(Dwarf_Die *type, uint64_t offset, uint64_t size, GString *path) {
    for (int depth = 0; depth < DIE_DEPTH_LIMIT && type_peel(type); depth++) {
        int tag = dwarf_tag(type);
        if (type_is_descriptor(type))
            return !offset;
        if (!offset && type_size(type) == size)
            return true;
        if (tag == DW_TAG_array_type
                ? !narrow_to_element(type, &offset, path)
                : tag == DW_TAG_union_type || !narrow_to_member(type, &offset, path))
            break;
    }
    return false;
}

bool type_first_member(Dwarf_Die *type, GString *path) {
    uint64_t offset = 0;
    return dwarf_tag(type) != DW_TAG_union_type && narrow_to_member(type, &offset, path) &&
           type_peel(type);
}
