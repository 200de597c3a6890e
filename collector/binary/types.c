#include "collector/binary/types.h"

#include <inttypes.h>
#include <string.h>

enum { DIMENSION_LIMIT = 32 };

typedef struct {
    uint64_t count; /* 0 if unknown */
    int64_t lower_bound;
} Dimension;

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
static unsigned read_dimensions(Dwarf_Die *array, Dimension dimensions[DIMENSION_LIMIT]) {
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
        for (unsigned rank = read_dimensions(&part, dimensions); rank--;)
            count *= dimensions[rank].count;
        if (type_is_descriptor(&part) || !die_link(&part, DW_AT_type, &part))
            break;
    }
    return 0;
}

/* False for what has no fixed place in its owner: a static member, a virtual base, a method. */
static bool member_place(Dwarf_Die *die, Dwarf_Die *type, Member *member) {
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

static bool is_library_name(const char *name) {
    return name && (g_str_has_prefix(name, "__") || g_str_has_prefix(name, "_M_"));
}

static bool narrow_to_member(Dwarf_Die *type, uint64_t *offset, GString *path) {
    Dwarf_Die owner = *type;
    FOR_EACH_CHILD (child, &owner) {
        Member member;
        if (!member_place(&child, type, &member) || *offset < member.offset ||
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
    unsigned rank = read_dimensions(type, dimensions);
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

Types types_new(Experiment *experiment, TypeCompleter *complete, void *context) {
    return (Types){experiment, complete, context, g_hash_table_new(NULL, NULL)};
}

void types_clear(Types *types) {
    g_clear_pointer(&types->added, g_hash_table_unref);
}

bool types_resolve(const Types *types, Dwarf_Die *type) {
    if (!type_peel(type))
        return false;
    if (tag_is_aggregate(dwarf_tag(type)) && dwarf_hasattr(type, DW_AT_declaration) &&
        dwarf_diename(type))
        types->complete(types->context, type);
    return true;
}

static Id add_type(Types *types, Dwarf_Die type, int depth);

static Id add_array(Types *types, Dwarf_Die *array, bool fortran, int depth) {
    Dimension dimensions[DIMENSION_LIMIT];
    unsigned rank = read_dimensions(array, dimensions);
    Dwarf_Die element;
    Id type = die_link(array, DW_AT_type, &element) ? add_type(types, element, depth + 1) : 0;
    for (unsigned step = 0; type && step < rank; step++) {
        const Dimension *dimension = &dimensions[fortran ? step : rank - 1 - step];
        type = experiment_add_type(
            types->experiment,
            (Type){.size = types->experiment->types.at[type].size * dimension->count,
                   .kind = TYPE_ARRAY,
                   .fortran = fortran,
                   .element = type,
                   .count = dimension->count,
                   .lower_bound = dimension->lower_bound});
    }
    return type;
}

static int compare_members(const void *a, const void *b) {
    const Member *first = a, *second = b;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

/* A member whose type is only declared, or is a descriptor, reaches to the next. */
static Id add_owner(Types *types, Type type, GArray *members) {
    g_array_sort(members, compare_members);
    Id owner = experiment_add_type(types->experiment, type);
    for (unsigned i = 0; i < members->len; i++) {
        Member *member = &g_array_index(members, Member, i);
        uint64_t next = i + 1 < members->len ? member[1].offset : type.size;
        if (!member->size && types->experiment->types.at[member->type].kind != TYPE_ARRAY &&
            next > member->offset)
            member->size = next - member->offset;
        member->owner = owner;
        experiment_add_member(types->experiment, *member);
    }
    return owner;
}

/* The insides of a library's type mean nothing to its user. One with a single member, such as
 * std::atomic or std::array, passes for that member; the others are scalars. */
static Id add_aggregate(Types *types, Dwarf_Die *die, Type type, int depth) {
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(Member));
    unsigned named = 0, hidden = 0;
    FOR_EACH_CHILD (child, die) {
        const char *name =
            dwarf_tag(&child) == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration)
                ? dwarf_diename(&child)
                : NULL;
        named += name != NULL;
        hidden += is_library_name(name);
    }
    if ((named > 1 && hidden == named) ||
        g_str_has_prefix(experiment_text(types->experiment, type.name), "omp_"))
        return experiment_add_type(types->experiment, type);
    FOR_EACH_CHILD (child, die) {
        Member member;
        Dwarf_Die member_type;
        if (!member_place(&child, &member_type, &member))
            continue;
        if (hidden < named)
            member.name = experiment_add_string(types->experiment, dwarf_diename(&child));
        member.type = add_type(types, member_type, depth + 1);
        member.size = member.size ?: types->experiment->types.at[member.type].size;
        g_array_append_val(members, member);
    }
    type.kind = dwarf_tag(die) == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT;
    return add_owner(types, type, members);
}

static Id add_type(Types *types, Dwarf_Die die, int depth) {
    const char *alias = dwarf_diename(&die);
    void *known = NULL;
    if (depth > DIE_DEPTH_LIMIT || !types_resolve(types, &die) ||
        g_hash_table_lookup_extended(types->added, die.addr, NULL, &known))
        return GPOINTER_TO_UINT(known);
    g_hash_table_insert(types->added, die.addr, NULL);
    Type type = {.name = experiment_add_string(types->experiment, dwarf_diename(&die) ?: alias),
                 .size = type_size(&die),
                 .fortran = die_language(&die) == LANGUAGE_FORTRAN};
    Id id = dwarf_tag(&die) == DW_TAG_array_type && !type_is_descriptor(&die)
                ? add_array(types, &die, type.fortran, depth)
            : tag_is_aggregate(dwarf_tag(&die)) && type.size
                ? add_aggregate(types, &die, type, depth)
                : experiment_add_type(types->experiment, type);
    g_hash_table_insert(types->added, die.addr, GUINT_TO_POINTER(id));
    return id;
}

Id types_add(Types *types, Dwarf_Die *type) {
    return add_type(types, *type, 0);
}

/* gfortran may give the members no addresses. They follow one another, so their places are certain
 * if they leave no room for padding. */
static bool members_fill(Dwarf_Die *block, uint64_t size) {
    Dwarf_Die type;
    FOR_EACH_CHILD (child, block) {
        if (dwarf_hasattr(&child, DW_AT_location) || !die_link(&child, DW_AT_type, &type))
            return false;
        size -= type_size(&type);
    }
    return !size;
}

Id types_add_common_block(Types *types, Dwarf_Die *block, uint64_t address, uint64_t size) {
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(Member));
    bool in_sequence = members_fill(block, size);
    uint64_t next = address;
    FOR_EACH_CHILD (child, block) {
        Dwarf_Die type;
        StaticPiece piece = {.address = next};
        if ((!in_sequence && die_static_pieces(&child, &piece, 1) != 1) ||
            piece.address - address >= size || !die_link(&child, DW_AT_type, &type))
            continue;
        next += type_size(&type);
        Member member = {.name = experiment_add_string(types->experiment, dwarf_diename(&child)),
                         .offset = piece.address - address,
                         .size = type_size(&type),
                         .type = types_add(types, &type)};
        g_array_append_val(members, member);
    }
    return add_owner(types, (Type){.size = size, .kind = TYPE_COMMON_BLOCK, .fortran = true},
                     members);
}
