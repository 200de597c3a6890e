#include "collector/binary/die.h"

const char *die_text(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute value;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &value));
}

Dwarf_Word die_number(Dwarf_Die *die, unsigned attribute, Dwarf_Word otherwise) {
    Dwarf_Attribute value;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &value), &number) ? otherwise
                                                                                  : number;
}

bool die_flag(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute value;
    bool flag;
    return !dwarf_formflag(dwarf_attr_integrate(die, attribute, &value), &flag) && flag;
}

bool die_link(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target) {
    Dwarf_Attribute value;
    return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &value), target);
}

const char *die_linkage_name(Dwarf_Die *die) {
    return die_text(die, DW_AT_linkage_name) ?: die_text(die, DW_AT_MIPS_linkage_name);
}

static Dwarf_Die follow(Dwarf_Die die, unsigned attribute) {
    Dwarf_Attribute value;
    Dwarf_Die next;
    for (int depth = 0; depth < DIE_DEPTH_LIMIT; depth++, die = next)
        if (!dwarf_formref_die(dwarf_attr(&die, attribute, &value), &next))
            break;
    return die;
}

Dwarf_Die die_origin(Dwarf_Die *die) {
    return follow(*die, DW_AT_abstract_origin);
}

Dwarf_Die die_declaration(Dwarf_Die *die) {
    return follow(die_origin(die), DW_AT_specification);
}

/* Link-time optimisation mixes languages in one unit, but not in the units of their origins. */
Language die_language(Dwarf_Die *die) {
    Dwarf_Die origin = die_origin(die), unit;
    switch (dwarf_diecu(&origin, &unit, nullptr, nullptr) ? dwarf_srclang(&unit) : -1) {
    case DW_LANG_C89:
    case DW_LANG_C:
    case DW_LANG_C99:
    case DW_LANG_C11:
        return LANGUAGE_C;
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
        return LANGUAGE_FORTRAN;
    default:
        return LANGUAGE_OTHER;
    }
}

bool tag_is_aggregate(int tag) {
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool operation_address(Dwarf_Attribute *location, const Dwarf_Op *operation,
                              Dwarf_Addr *address) {
    Dwarf_Attribute indexed;
    *address = operation->number;
    if (operation->atom == DW_OP_addrx || operation->atom == DW_OP_GNU_addr_index)
        return !dwarf_getlocation_attr(location, operation, &indexed) &&
               !dwarf_formaddr(&indexed, address);
    return operation->atom == DW_OP_addr;
}

size_t die_static_pieces(Dwarf_Die *variable, StaticPiece *pieces, size_t limit) {
    Dwarf_Attribute location;
    Dwarf_Op *operations;
    size_t length, count = 0;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &operations, &length))
        return 0;
    for (uint64_t at = 0, offset = 0; at < length && count < limit; at++) {
        Dwarf_Addr address;
        bool placed = operation_address(&location, &operations[at], &address);
        if (placed && at + 1 < length && operations[at + 1].atom == DW_OP_plus_uconst)
            address += operations[++at].number;
        if (placed && at + 1 == length)
            pieces[count++] = (StaticPiece){address, 0, 0};
        else if (placed && operations[at + 1].atom == DW_OP_piece)
            pieces[count++] = (StaticPiece){address, offset, operations[at + 1].number};
        else if (operations[at].atom == DW_OP_piece)
            offset += operations[at].number;
    }
    return count;
}
