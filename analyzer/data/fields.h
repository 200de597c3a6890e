/* Sorts samples by the field that they touched, with arrays folded onto one element. */
#pragma once

#include "analyzer/data/types.h"

/* A place in a folded variable. Several may have one name. */
typedef struct {
    Id variable, type;
    uint64_t offset, size; /* of the access, from the start of the first element */
    Id object;
    uint64_t address; /* with `object`, one of its accesses */
    DataPart part;    /* at the first byte */
    char *name;       /* folded; an access to several fields reads `a[].x to a[].z` */
    uint32_t index;   /* counts from 0 in order of appearance */
} FieldPlace;

typedef struct FieldPlaces FieldPlaces;

FieldPlaces *field_places_new(const Profile *profile);
void field_places_free(FieldPlaces *places);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FieldPlaces, field_places_free)

/* For a sample that has an address. Valid for as long as `places`. */
const FieldPlace *field_places_find(FieldPlaces *places, const Sample *sample);

/* The folded name of the part at an address; that of a heap block starts with the block's. Free
 * it. */
char *field_name_at(const DataNames *names, Id object, uint64_t address);
