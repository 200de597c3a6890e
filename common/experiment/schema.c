#include "common/experiment/experiment.h"

static const Schema schema_of_String = {.tag = "STRS", .record_size = sizeof(String)};

const Schema *schema_of(RecordKind kind) {
#define AS_ADDRESS(Type, one, many) &schema_of_##Type,
    static const Schema *const schemas[] = {&schema_of_String, RECORDS(AS_ADDRESS)};
    return schemas[kind];
}
