/* Small questions to ask of one entry of DWARF. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

/* Walks over damaged or cyclic entries stop at this depth. */
enum { DIE_DEPTH_LIMIT = 200 };

#define FOR_EACH_CHILD(child, parent)                                                     \
    for (Dwarf_Die child, *more_ = dwarf_child(parent, &child) ? nullptr : &child; more_; \
         more_ = dwarf_siblingof(&child, &child) ? nullptr : &child)

/* These also look in the entries that `die` is an instance or a definition of. */
const char *die_text(Dwarf_Die *die, unsigned attribute);
Dwarf_Word die_number(Dwarf_Die *die, unsigned attribute, Dwarf_Word otherwise);
bool die_flag(Dwarf_Die *die, unsigned attribute);
bool die_link(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);
const char *die_linkage_name(Dwarf_Die *die);

/* The abstract entry that all copies of a function share, or `die` itself. */
Dwarf_Die die_origin(Dwarf_Die *die);
/* The entry that stands in the class or namespace where it belongs. */
Dwarf_Die die_declaration(Dwarf_Die *die);

typedef enum { LANGUAGE_C, LANGUAGE_FORTRAN, LANGUAGE_OTHER } Language;
Language die_language(Dwarf_Die *die);
bool tag_is_aggregate(int tag);

/* A variable at a fixed address, or one of the pieces that the optimiser has split it into. */
typedef struct {
    uint64_t address;
    uint64_t offset, size; /* within the variable; both 0 for the whole */
} StaticPiece;

/* Gives their number, up to `limit`. */
size_t die_static_pieces(Dwarf_Die *variable, StaticPiece *pieces, size_t limit);

/* The entry that holds a unit's contents: that of its split file, if it has one that was found. */
static inline Dwarf_Die *die_unit_root(uint8_t unit_type, Dwarf_Die *top, Dwarf_Die *split) {
    return unit_type == DW_UT_skeleton && split->addr ? split : top;
}
