#include "common/experiment/experiment.h"

static const Field type_fields[] = {
    STRING(Type, name),        NUMBER(Type, size),        CHOICE(Type, kind, TYPE_KIND_COUNT),
    CHOICE(Type, fortran, 2),  LINK(Type, element, Type), NUMBER(Type, count),
    SIGNED(Type, lower_bound),
};
DEFINE_SCHEMA(Type, "TYPE", type_fields);

static const Field member_fields[] = {
    OWNER(Member, owner, Type), STRING(Member, name),     NUMBER(Member, offset),
    NUMBER(Member, size),       LINK(Member, type, Type),
};
DEFINE_SCHEMA(Member, "MEMB", member_fields);

static const Field variable_fields[] = {
    OWNER(Variable, module, Module), NEARBY(Variable, address),  NUMBER(Variable, size),
    STRING(Variable, name),          LINK(Variable, type, Type),
};
DEFINE_SCHEMA(Variable, "VARB", variable_fields, .key_fields = 2);

static const Field pointee_fields[] = {
    OWNER(Pointee, location, Location),
    LINK(Pointee, type, Type),
    STRING(Pointee, pointer),
    CHOICE(Pointee, returned, 2),
};
DEFINE_SCHEMA(Pointee, "PNTE", pointee_fields, .key_fields = 1);
