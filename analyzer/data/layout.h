/* How well the program uses the memory that it has laid out. */
#pragma once

#include "analyzer/selection.h"

typedef struct {
    char *name; /* `particles[].position.x` */
    uint64_t offset, size;
    uint64_t samples; /* 0 for a field that only fills the line */
} FieldUse;

/* An array of structures, folded on its element size. */
typedef struct {
    char *object; /* `particles`, or `function (file:line)` */
    uint64_t element_size;
    uint64_t array_size; /* in bytes */
    uint64_t samples, weight;
    Id variable;      /* a DataVariable */
    Id site;          /* the program's own line with the most samples on it */
    FieldUse *fields; /* every field, in order of offset */
    size_t field_count;
} StructUse;

/* A StructUse for each array of structures that the selected samples touched, hottest first. */
GPtrArray *struct_uses_new(const Selection *selection);

/* Memory that one thread touched first and others then used. */
typedef struct {
    char *object;
    Id thread, stack;         /* that touched most of its pages first, and where */
    uint64_t pages;           /* whose first touch was seen */
    uint64_t thread_pages;    /* of those, by `thread` */
    unsigned threads;         /* that have samples on it */
    uint64_t samples, weight; /* on it */
    uint64_t foreign_samples; /* of those, by threads other than `thread` */
} FirstTouchUse;

/* A FirstTouchUse for each variable with both first touches and samples, hottest first. */
GPtrArray *first_touch_uses_new(const Selection *selection);
