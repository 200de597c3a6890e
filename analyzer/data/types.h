/* Walks an experiment's types, and spells the part of a variable that lies at an address. Nothing
 * here trusts the types to make sense. */
#pragma once

#include "analyzer/data/data_names.h"

enum { MAX_TYPE_DEPTH = 32, MAX_SUBSCRIPTS = 8 };

typedef struct {
    const Member *at;
    size_t count;
} Members;

Members type_members(const Experiment *experiment, Id type);
/* Whether it ends in a flexible array. */
bool type_is_open_ended(const Experiment *experiment, Id type);

typedef struct {
    uint64_t index, stride; /* the index counts from 0 */
    uint64_t array_offset;  /* where in the object the array starts */
} Subscript;

typedef struct {
    char *name;   /* `shards[1].lock`, `a(2,1)`; without a type, `table+24` */
    char *folded; /* the same in any element: `shards[].lock`, `a(:,:)` */
    bool has_field, fortran;
    uint64_t field_offset, field_size; /* of the innermost field, in `element` or else the object */
    Subscript subscripts[MAX_SUBSCRIPTS]; /* outermost first */
    unsigned subscript_count;
    /* The outermost structure on the way that is an array's element, if any: */
    Id element;
    uint64_t element_offset; /* of the address within it */
    uint64_t array_size;
    size_t array_length; /* how much of `folded` names the array */
} DataPart;

/* The smallest part of `object` that holds the `size` bytes at `address`. */
DataPart data_part_at(const DataNames *names, Id object, uint64_t address, unsigned size);
void data_part_clear(DataPart *part);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DataPart, data_part_clear)

/* The offset of an address in its element if the object is an array, else in the object; 0 without
 * a type. Equal offsets have the same folded name. Cheap. */
uint64_t data_folded_offset(const DataNames *names, Id object, uint64_t address);
