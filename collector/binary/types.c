#include "collector/binary/types.h"

#include "common/arithmetic.h"

Types types_new(Experiment *experiment, TypeCompleter *complete, void *context) {
    return (Types){experiment, complete, context, g_hash_table_new(nullptr, nullptr)};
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
    unsigned rank = type_dimensions(array, dimensions);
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
    return ORDER(first->offset, second->offset);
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
                : nullptr;
        named += name != nullptr;
        hidden += is_library_name(name);
    }
    if ((named > 1 && hidden == named) ||
        g_str_has_prefix(experiment_text(types->experiment, type.name), "omp_"))
        return experiment_add_type(types->experiment, type);
    FOR_EACH_CHILD (child, die) {
        Member member;
        Dwarf_Die member_type;
        if (!type_member_place(&child, &member_type, &member))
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
    void *known = nullptr;
    if (depth > DIE_DEPTH_LIMIT || !types_resolve(types, &die) ||
        g_hash_table_lookup_extended(types->added, die.addr, nullptr, &known))
        return GPOINTER_TO_UINT(known);
    g_hash_table_insert(types->added, die.addr, nullptr);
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
