#include "analyzer/data/types.h"

#include <inttypes.h>

/* The index of the first member whose owner is not below `owner`. */
static Id first_member(const Experiment *experiment, uint64_t owner) {
    Id low = 1, high = experiment->members.count;
    while (low < high) {
        Id middle = low + (high - low) / 2;
        if (experiment->members.at[middle].owner < owner)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Members type_members(const Experiment *experiment, Id type) {
    Id first = first_member(experiment, type), end = first_member(experiment, (uint64_t)type + 1);
    return (Members){experiment->members.at + first, end > first ? end - first : 0};
}

bool type_is_open_ended(const Experiment *experiment, Id type) {
    Members members = type_members(experiment, type);
    const Type *last =
        &experiment->types.at[members.count ? members.at[members.count - 1].type : 0];
    return last->kind == TYPE_ARRAY && !last->count;
}

static bool is_byte_array(const Experiment *experiment, const Member *member) {
    const Type *type = &experiment->types.at[member->type];
    return type->kind == TYPE_ARRAY && experiment->types.at[type->element].size == 1;
}

static bool member_holds(const Experiment *experiment, const Member *member, uint64_t offset,
                         unsigned size) {
    const Type *type = &experiment->types.at[member->type];
    uint64_t within = offset - member->offset;
    return offset >= member->offset && ((type->kind == TYPE_ARRAY && !type->count) ||
                                        (within < member->size && member->size - within >= size));
}

/* Which member of a union was meant is known only if the others are padding. */
static const Member *member_at(const Experiment *experiment, Id type, uint64_t offset,
                               unsigned size) {
    Members members = type_members(experiment, type);
    bool is_union = experiment->types.at[type].kind == TYPE_UNION;
    const Member *found = nullptr;
    for (const Member *member = members.at; member < members.at + members.count; member++) {
        if (!member_holds(experiment, member, offset, size))
            continue;
        if (!is_union && (member->name || type_members(experiment, member->type).count ||
                          experiment->types.at[member->type].kind != TYPE_STRUCT))
            return member;
        if (!is_union || is_byte_array(experiment, member))
            continue;
        if (found)
            return nullptr;
        found = member;
    }
    return found;
}

typedef struct {
    const Experiment *experiment;
    DataPart part;
    GString *name, *folded;
    const char *separator; /* before the next field, if it is not the language's usual one */
    Id type;
    uint64_t offset, object_offset; /* within `type`, and within the whole object */
} Walk;

static void append(Walk *walk, const char *text) {
    g_string_append(walk->name, text);
    g_string_append(walk->folded, text);
}

/* Steps into the element that holds the offset, and gives its index. */
static uint64_t enter_element(Walk *walk, Id element) {
    uint64_t stride = walk->experiment->types.at[element].size, index = walk->offset / stride;
    if (walk->part.subscript_count < MAX_SUBSCRIPTS)
        walk->part.subscripts[walk->part.subscript_count++] =
            (Subscript){index, stride, walk->object_offset - walk->offset};
    walk->type = element;
    walk->offset %= stride;
    return index;
}

static void note_element(Walk *walk, uint64_t array_size, size_t array_length) {
    if (walk->part.element || walk->experiment->types.at[walk->type].kind != TYPE_STRUCT)
        return;
    walk->part.element = walk->type;
    walk->part.element_offset = walk->offset;
    walk->part.array_size = array_size;
    walk->part.array_length = array_length;
}

static const Type *current_array(const Walk *walk) {
    const Type *type = &walk->experiment->types.at[walk->type];
    bool usable = type->kind == TYPE_ARRAY && type->element < walk->type &&
                  walk->experiment->types.at[type->element].size;
    return usable ? type : nullptr;
}

/* Takes all the dimensions at once, since Fortran writes them in the other order. */
static bool enter_array(Walk *walk) {
    const Type *outer = current_array(walk);
    if (!outer)
        return false;
    int64_t indices[MAX_TYPE_DEPTH];
    unsigned count = 0;
    size_t array_length = walk->folded->len;
    for (const Type *array; count < MAX_TYPE_DEPTH && (array = current_array(walk));)
        indices[count++] = enter_element(walk, array->element) + (uint64_t)array->lower_bound;
    for (unsigned i = 0; i < count; i++) {
        if (outer->fortran) {
            append(walk, i ? "," : "(");
            g_string_append_printf(walk->name, "%" PRId64, indices[count - 1 - i]);
            g_string_append_c(walk->folded, ':');
        } else {
            g_string_append_printf(walk->name, "[%" PRId64 "]", indices[i]);
            g_string_append(walk->folded, "[]");
        }
    }
    append(walk, outer->fortran ? ")" : "");
    walk->separator = nullptr;
    note_element(walk, outer->size, array_length);
    return true;
}

static bool enter_member(Walk *walk, unsigned size) {
    const Experiment *experiment = walk->experiment;
    const Type *type = &experiment->types.at[walk->type];
    const Member *member = member_at(experiment, walk->type, walk->offset, size);
    if (!member)
        return false;
    if (type->kind == TYPE_COMMON_BLOCK) {
        g_string_truncate(walk->name, 0);
        g_string_truncate(walk->folded, 0);
        walk->part.array_length = 0;
    }
    if (member->name) {
        if (walk->name->len)
            append(walk, walk->separator ? walk->separator : type->fortran ? "%" : ".");
        append(walk, experiment_text(experiment, member->name));
        walk->separator = nullptr;
        walk->part.has_field = true;
        walk->part.field_offset =
            (walk->part.element ? walk->part.element_offset : walk->object_offset) -
            (walk->offset - member->offset);
        walk->part.field_size = member->size;
    }
    walk->type = member->type;
    walk->offset -= member->offset;
    return true;
}

/* The bounds of a Fortran array on the heap are not known, so it gets no subscript. */
static void enter_block(Walk *walk, const Object *object, bool repeated) {
    if (!repeated) {
        walk->separator = walk->part.fortran ? nullptr : "->";
        return;
    }
    size_t array_length = walk->folded->len;
    uint64_t index = enter_element(walk, walk->type);
    if (walk->part.fortran)
        append(walk, "(:)");
    else {
        g_string_append_printf(walk->name, "[%" PRIu64 "]", index);
        g_string_append(walk->folded, "[]");
    }
    note_element(walk, object->size, array_length);
}

DataPart data_part_at(const DataNames *names, Id id, uint64_t address, unsigned size) {
    const Experiment *experiment = names->experiment;
    const Object *object = &experiment->objects.at[id];
    const DataVariable *variable = data_variable_of(names, id);
    Id type = names->objects[id].type;
    const char *root = type ? variable->root : variable->name;
    Walk walk = {
        .experiment = experiment,
        .part.fortran = experiment->types.at[type].fortran,
        .name = g_string_new(root),
        .folded = g_string_new(root),
        .type = type,
        .offset = address - object->address,
        .object_offset = address - object->address,
    };
    if (type && object->type == OBJECT_HEAP)
        enter_block(&walk, object, names->objects[id].repeated);
    for (unsigned depth = 0; walk.type && depth < MAX_TYPE_DEPTH; depth++)
        if (!enter_array(&walk) && !enter_member(&walk, MAX(size, 1)))
            break;
    /* The inside of a scalar, such as a mutex, is not worth telling apart. */
    bool is_scalar = walk.type && experiment->types.at[walk.type].kind == TYPE_SCALAR;
    if (walk.offset && !is_scalar && (object->variable || object->type == OBJECT_HEAP))
        g_string_append_printf(walk.name, "+%" PRIu64, walk.offset);
    walk.part.name = g_string_free(walk.name, false);
    walk.part.folded = g_string_free(walk.folded, false);
    return walk.part;
}

void data_part_clear(DataPart *part) {
    g_clear_pointer(&part->name, g_free);
    g_clear_pointer(&part->folded, g_free);
}

uint64_t data_folded_offset(const DataNames *names, Id id, uint64_t address) {
    const Experiment *experiment = names->experiment;
    uint64_t start = experiment->objects.at[id].address;
    Walk walk = {
        .experiment = experiment, .type = names->objects[id].type, .offset = address - start};
    if (!walk.type)
        return 0;
    if (names->objects[id].repeated)
        enter_element(&walk, walk.type);
    for (const Type *array; (array = current_array(&walk));)
        enter_element(&walk, array->element);
    return walk.offset;
}
