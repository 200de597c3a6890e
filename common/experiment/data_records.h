/* Records of the memory that samples touched. Addresses here are a process's own. */
#pragma once

#include "common/experiment/schema.h"

typedef enum {
    OBJECT_GLOBAL,
    OBJECT_HEAP,
    OBJECT_STACK,
    OBJECT_MAPPING,
    OBJECT_TYPE_COUNT,
} ObjectType;

/* A range of a process's memory, for as long as it served one purpose. */
typedef struct {
    Id process;
    uint8_t type;
    uint64_t address, size;
} Object;

#define DATA_RECORDS(X) X(Object, object, objects)
