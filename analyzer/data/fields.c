#include "analyzer/data/fields.h"

struct FieldPlaces {
    const DataNames *names;
    GHashTable *places;
};

static guint field_place_hash(const void *data) {
    const FieldPlace *place = data;
    return place->variable * 1000003 + place->offset * 31 + place->size;
}

static gboolean field_place_equal(const void *left, const void *right) {
    return memcmp(left, right, offsetof(FieldPlace, object)) == 0;
}

static void field_place_free(void *data) {
    FieldPlace *place = data;
    data_part_clear(&place->part);
    g_free(place->name);
    g_free(place);
}

FieldPlaces *field_places_new(const Profile *profile) {
    FieldPlaces *places = g_new(FieldPlaces, 1);
    places->names = data_names_of(profile);
    places->places =
        g_hash_table_new_full(field_place_hash, field_place_equal, field_place_free, nullptr);
    return places;
}

void field_places_free(FieldPlaces *places) {
    if (!places)
        return;
    g_hash_table_unref(places->places);
    g_free(places);
}

static char *name_of(const DataNames *names, Id object, const DataPart *part) {
    const DataVariable *variable = data_variable_of(names, object);
    if (variable->object_type != OBJECT_HEAP)
        return g_strdup(part->folded);
    return part->has_field ? g_strconcat(variable->name, ": ", part->folded, nullptr)
                           : g_strdup(variable->name);
}

char *field_name_at(const DataNames *names, Id object, uint64_t address) {
    g_auto(DataPart) part = data_part_at(names, object, address, 1);
    return name_of(names, object, &part);
}

static FieldPlace *field_place_new(const DataNames *names, const FieldPlace *key) {
    FieldPlace *place = g_memdup2(key, sizeof *key);
    place->part = data_part_at(names, key->object, key->address, 1);
    place->name = name_of(names, key->object, &place->part);
    g_auto(DataPart) last = data_part_at(names, key->object, key->address + key->size - 1, 1);
    if (last.has_field && strcmp(last.folded, place->part.folded) != 0) {
        g_autofree char *first = place->name;
        place->name = g_strconcat(first, " to ", last.folded, nullptr);
    }
    return place;
}

const FieldPlace *field_places_find(FieldPlaces *places, const Sample *sample) {
    const DataNames *names = places->names;
    const ObjectName *name = &names->objects[sample->object];
    FieldPlace key = {
        .variable = name->variable,
        .type = name->type,
        .offset = data_folded_offset(names, sample->object, sample->address),
        .size = MAX(sample->size, 1),
        .object = sample->object,
        .address = sample->address,
        .index = g_hash_table_size(places->places),
    };
    FieldPlace *place = g_hash_table_lookup(places->places, &key);
    if (!place)
        g_hash_table_add(places->places, place = field_place_new(names, &key));
    return place;
}
