#include "collector/binary/pointees.h"

#include <string.h>

#include "collector/binary/returning.h"
#include "common/isa/instruction.h"

enum { STEP_LIMIT = 48, POINTER_BYTES = 8 };

/* A register, or the memory at an offset from one. */
typedef struct {
    unsigned base;
    int64_t offset;
    bool in_memory;
} Place;

/* One way through the code after the call. */
typedef struct {
    Namer *namer;
    Variables *variables;
    Dwarf_Die function;
    uint64_t address;   /* of the next instruction */
    uint32_t registers; /* that hold the block's address */
    Place spill;        /* the stack slot that holds it, if `in_memory` */
    /* The largest type so far: a pointer to a base class or a first field has the same value. */
    Dwarf_Die type;
    uint64_t size;
    GString *name;
} Trace;

/* Bytes and `void` say nothing of a block, and neither do the names that a library gives it. */
static void consider(Trace *trace, Dwarf_Die pointer, const char *name) {
    Dwarf_Die type;
    if (!type_peel(&pointer) ||
        (dwarf_tag(&pointer) != DW_TAG_pointer_type && !type_is_descriptor(&pointer)) ||
        !die_link(&pointer, DW_AT_type, &type))
        return;
    Dwarf_Die defined = type;
    if (!type_size(&type) && types_resolve(variables_types(trace->variables), &defined))
        type = defined;
    uint64_t size = type_size(&type);
    if (size < MAX(trace->size, 2) || (size == trace->size && trace->name->len))
        return;
    trace->type = type;
    trace->size = size;
    g_string_assign(trace->name, !name || *name == '_' || g_str_equal(name, "this") ? "" : name);
}

/* The address went into the bytes at `offset` of an object. */
static void consider_field(Trace *trace, Dwarf_Die type, uint64_t offset, const char *object,
                           bool through_pointer) {
    g_autoptr(GString) path = g_string_new(nullptr);
    if (!type_narrow(&type, offset, POINTER_BYTES, path))
        return;
    /* A structure that is no more than a pointer, such as std::unique_ptr. */
    for (int depth = 0; depth < DIE_DEPTH_LIMIT && tag_is_aggregate(dwarf_tag(&type)); depth++)
        if (!type_first_member(&type, path))
            return;
    if (through_pointer && *path->str != '.')
        g_string_truncate(path, 0);
    else if (through_pointer && g_str_equal(object, "this"))
        g_string_erase(path, 0, 1);
    else if (through_pointer)
        g_string_prepend(g_string_prepend(g_string_erase(path, 0, 1), "->"), object);
    else
        g_string_prepend(path, object);
    consider(trace, type, path->str);
}

static bool only_operation(const Trace *trace, Dwarf_Die *die, unsigned attribute,
                           Dwarf_Op *operation) {
    Dwarf_Attribute location;
    Dwarf_Op *operations;
    size_t length;
    if (!dwarf_attr(die, attribute, &location) ||
        dwarf_getlocation_addr(&location, trace->address, &operations, &length, 1) != 1 ||
        length != 1)
        return false;
    *operation = *operations;
    return true;
}

static bool operation_place(const Dwarf_Op *operation, Place *place) {
    if (operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31)
        *place = (Place){operation->atom - DW_OP_reg0, 0, false};
    else if (operation->atom >= DW_OP_breg0 && operation->atom <= DW_OP_breg31)
        *place = (Place){operation->atom - DW_OP_breg0, (int64_t)operation->number, true};
    else if (operation->atom == DW_OP_bregx)
        *place = (Place){operation->number, (int64_t)operation->number2, true};
    else
        return false;
    return place->base < REGISTER_COUNT;
}

static bool frame_base(Trace *trace, Place *place) {
    Dwarf_Op operation;
    if (!only_operation(trace, &trace->function, DW_AT_frame_base, &operation))
        return false;
    if (operation.atom != DW_OP_call_frame_cfa)
        return operation_place(&operation, place);
    return binary_cfa_at(trace->namer->binary, trace->address, &operation) &&
           operation_place(&operation, place);
}

static bool variable_place(Trace *trace, Dwarf_Die *variable, Place *place) {
    Dwarf_Op operation;
    if (!only_operation(trace, variable, DW_AT_location, &operation))
        return false;
    if (operation.atom != DW_OP_fbreg)
        return operation_place(&operation, place);
    if (!frame_base(trace, place))
        return false;
    *place = (Place){place->base, (int64_t)((uint64_t)place->offset + operation.number), true};
    return true;
}

/* `store`, unless it is null, is about to receive the address. */
static void inspect_variable(Trace *trace, Dwarf_Die *variable, const Access *store) {
    Place place;
    Dwarf_Die type;
    const char *name = dwarf_diename(variable) ?: "";
    if (!variable_place(trace, variable, &place) || !die_link(variable, DW_AT_type, &type))
        return;
    if (!place.in_memory && trace->registers >> place.base & 1)
        consider(trace, type, name);
    if (!store || store->base != place.base || store->displacement < place.offset)
        return;
    uint64_t offset = (uint64_t)store->displacement - (uint64_t)place.offset;
    if (!place.in_memory && !(type_peel(&type) && die_link(&type, DW_AT_type, &type)))
        return;
    if (offset < MAX(type_size(&type), 1))
        consider_field(trace, type, offset, name, !place.in_memory);
}

static void inspect_scope(Trace *trace, Dwarf_Die *scope, const Access *store, int depth) {
    FOR_EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            inspect_variable(trace, &child, store);
        else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
                 depth < DIE_DEPTH_LIMIT && dwarf_haspc(&child, trace->address) > 0)
            inspect_scope(trace, &child, store, depth + 1);
    }
}

/* A C++ allocator's `allocate` returns a pointer to its elements. */
static void inspect_allocators(Trace *trace, Dwarf_Die *scope, uint64_t call, int depth) {
    Dwarf_Die type;
    if (!g_strcmp0(dwarf_diename(scope), "allocate") &&
        strstr(die_linkage_name(scope) ?: "", "allocator") && die_link(scope, DW_AT_type, &type))
        consider(trace, type, nullptr);
    FOR_EACH_CHILD (child, scope)
        if (depth < DIE_DEPTH_LIMIT && dwarf_haspc(&child, call) > 0)
            inspect_allocators(trace, &child, call, depth + 1);
}

static bool holds_address(const Trace *trace, unsigned operand, const Access *access) {
    if (operand != OPERAND_MEMORY)
        return operand < REGISTER_COUNT && trace->registers >> operand & 1;
    return trace->spill.in_memory && access->base == trace->spill.base &&
           access->index == OPERAND_NONE && access->displacement == trace->spill.offset;
}

static void inspect_store(Trace *trace, const Access *store) {
    g_autoptr(GString) name = g_string_new(nullptr);
    Dwarf_Die type;
    uint64_t offset;
    if (store->base == REGISTER_SP || store->base == REGISTER_FP)
        trace->spill = (Place){store->base, store->displacement, true};
    if (store->base == OPERAND_NONE &&
        variables_find(trace->variables, store->displacement, &type, &offset, name))
        consider_field(trace, type, offset, name->str, false);
}

static void step(Trace *trace, const Instruction *instruction) {
    const Effect *effect = &instruction->effect;
    const Access *access = instruction->accesses;
    bool copies = effect->kind == EFFECT_SUM && effect->second == OPERAND_NONE &&
                  !effect->constant && effect->source_bytes == POINTER_BYTES &&
                  holds_address(trace, effect->first, access);
    bool stores = copies && effect->to == OPERAND_MEMORY && access->index == OPERAND_NONE &&
                  !(access->flags & (ACCESS_SEGMENT | ACCESS_STACK));
    inspect_scope(trace, &trace->function, stores ? access : nullptr, 0);
    if (instruction_writes(instruction, trace->spill.base) &&
        !outline_is_call(&instruction->outline))
        trace->spill.in_memory = false;
    if (access->flags & ACCESS_WRITE && holds_address(trace, OPERAND_MEMORY, access))
        trace->spill.in_memory = false;
    if (stores)
        inspect_store(trace, access);
    trace->registers &= ~instruction->writes;
    if (copies && effect->to < REGISTER_COUNT)
        trace->registers |= 1u << effect->to;
}

/* Branches test for failure: it goes past one, and takes it after all if that way ends the program.
 * True if the function returns the address. */
static bool follow(Trace *trace) {
    Trace taken = {};
    for (int steps = 0; steps < STEP_LIMIT; steps++) {
        size_t size;
        const uint8_t *bytes = binary_bytes(trace->namer->binary, trace->address, &size);
        Instruction instruction;
        if (!bytes || dwarf_haspc(&trace->function, trace->address) <= 0 ||
            !instruction_decode(bytes, size, trace->address, &instruction))
            break;
        const Outline *outline = &instruction.outline;
        step(trace, &instruction);
        if (outline->flow == FLOW_RETURN || outline->flow == FLOW_INDIRECT_JUMP)
            return outline->flow == FLOW_RETURN && trace->registers >> REGISTER_RESULT & 1;
        trace->address = outline->target;
        if (outline->flow == FLOW_BRANCH)
            taken = *trace;
        if (outline->flow != FLOW_JUMP)
            trace->address = outline_end(outline);
        if (outline->flow == FLOW_STOP ||
            (outline_is_call(outline) && !call_returns(trace->namer, outline))) {
            trace->address = taken.address;
            trace->registers = taken.registers;
            trace->spill = taken.spill;
            taken = (Trace){};
        }
        if (!trace->registers && !trace->spill.in_memory && !taken.address)
            break;
    }
    return false;
}

void pointee_name(Namer *namer, Variables *variables, Id id) {
    Experiment *experiment = namer->experiment;
    Pointee pointee = experiment->pointees.at[id];
    uint64_t call = experiment->locations.at[pointee.location].address;
    Unit *unit = namer->debug_info ? debug_info_unit(namer->debug_info, call, true) : nullptr;
    g_autoptr(GString) name = g_string_new(nullptr);
    Trace trace = {namer, variables, .address = call + 1, .registers = 1 << REGISTER_RESULT,
                   .name = name};
    if (!unit || !debug_info_function(namer->debug_info, unit, call, &trace.function))
        return;
    inspect_allocators(&trace, &trace.function, call, 0);
    pointee.returned = follow(&trace);
    pointee.type = trace.size ? types_add(variables_types(variables), &trace.type) : 0;
    pointee.pointer = experiment_add_string(experiment, name->str);
    *experiment_amend_pointee(experiment, id) = pointee;
}
