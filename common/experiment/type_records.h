/* Records that name data: variables and their types. */
#pragma once

#include "common/experiment/schema.h"

typedef enum {
    TYPE_SCALAR, /* anything without parts: a number, an enumeration, a pointer */
    TYPE_STRUCT,
    TYPE_UNION,
    TYPE_ARRAY,
    TYPE_COMMON_BLOCK, /* Fortran's: the source names its members as variables of their own */
    TYPE_KIND_COUNT,
} TypeKind;

/* Typedefs and qualifiers are seen through. An array has one dimension; one of several is an
 * array of arrays, from the widest stride inwards. That is the order of C's subscripts, and the
 * reverse of Fortran's. */
typedef struct {
    Id name; /* as the source spells it, such as `Shard`; 0 for an array or an anonymous type */
    uint64_t size;
    uint8_t kind;
    bool fortran; /* parts are spelt `a(2,1)%x`, not `a[1][2].x` */
    /* Of arrays only: */
    Id element;
    uint64_t count; /* 0 if unknown, as of a flexible array member; `size` is then 0 too */
    int64_t lower_bound;
} Type;

/* A field of a structure, union or common block. The collector adds an owner's members together,
 * in order of offset, and their types before the owner; a file may claim otherwise. */
typedef struct {
    Id owner;
    Id name;               /* 0 for a base class or an anonymous member */
    uint64_t offset, size; /* of a bit-field: the bytes that it touches */
    Id type;
} Member;

/* A global or static variable, at its module's own address. The collector adds it with no name,
 * which asks that `name` and `type` be filled in when the run ends. */
typedef struct {
    Id module;
    uint64_t address, size;
    Id name; /* `total`, `Cache::hits`, `grid::cells`, `/block/` */
    Id type; /* 0 without debug information */
} Variable;

/* What the blocks hold that the call at `location` allocates. The collector adds it with the
 * location alone; the rest is filled in when the run ends, where it is certain. */
typedef struct {
    Id location;
    Id type;       /* a block holds one or more of these, from its first byte */
    Id pointer;    /* a string: the variable that receives the block's address */
    bool returned; /* the function returns that address, so its caller's Pointee may tell more */
} Pointee;

#define TYPE_RECORDS(X)              \
    X(Type, type, types)             \
    X(Member, member, members)       \
    X(Variable, variable, variables) \
    X(Pointee, pointee, pointees)
