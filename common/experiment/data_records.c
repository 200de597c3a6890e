#include "common/experiment/experiment.h"

static const Field object_fields[] = {
    OWNER(Object, process, Process),
    CHOICE(Object, type, OBJECT_TYPE_COUNT),
    NEARBY(Object, address),
    NUMBER(Object, size),
};
DEFINE_SCHEMA(Object, "OBJT", object_fields);
