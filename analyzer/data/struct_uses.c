#include "analyzer/data/layout.h"

#include "analyzer/data/fields.h"
#include "analyzer/data/touches.h"
#include "analyzer/threads/own_code.h"
#include "analyzer/votes.h"
#include "common/arithmetic.h"

enum { MOST_FIELDS = 1024 };

typedef struct {
    StructUse use; /* first, so that the whole can be handed out as one */
    Votes sites;
} Survey;

typedef struct {
    const DataNames *names;
    const FieldPlace *place;
    GArray *fields;
    unsigned steps_left; /* against types that nest into one another without end */
} Listing;

static void list_fields(Listing *listing, Id type, uint64_t offset, unsigned depth) {
    const Experiment *experiment = listing->names->experiment;
    const FieldPlace *place = listing->place;
    Members members = type_members(experiment, type);
    for (const Member *member = members.at;
         member < members.at + members.count && listing->steps_left; member++) {
        listing->steps_left--;
        uint64_t at = offset + member->offset;
        if (experiment->types.at[member->type].kind == TYPE_STRUCT && depth < MAX_TYPE_DEPTH) {
            list_fields(listing, member->type, at, depth + 1);
            continue;
        }
        /* Bit-fields that start in one byte cannot be told apart. */
        guint count = listing->fields->len;
        if (count && g_array_index(listing->fields, FieldUse, count - 1).offset == at)
            continue;
        uint64_t address = place->address - place->part.element_offset + at;
        FieldUse field = {field_name_at(listing->names, place->object, address), at, member->size,
                          0};
        g_array_append_val(listing->fields, field);
    }
}

static Survey *survey_new(const DataNames *names, const FieldPlace *place) {
    const DataVariable *variable = &names->variables.at[place->variable];
    const Type *element = &names->experiment->types.at[place->part.element];
    Listing listing = {names, place, g_array_new(false, false, sizeof(FieldUse)), MOST_FIELDS};
    list_fields(&listing, place->part.element, 0, 0);
    Survey *survey = g_new0(Survey, 1);
    survey->use = (StructUse){
        .object = variable->object_type == OBJECT_HEAP
                      ? g_strdup(variable->name)
                      : g_strndup(place->part.folded, place->part.array_length),
        .element_size = element->size,
        .array_size = place->part.array_size,
        .variable = place->variable,
        .field_count = listing.fields->len,
    };
    survey->use.fields = (FieldUse *)g_array_free(listing.fields, false);
    return survey;
}

static void survey_free(void *data) {
    Survey *survey = data;
    for (size_t i = 0; i < survey->use.field_count; i++)
        g_free(survey->use.fields[i].name);
    g_free(survey->use.fields);
    g_free(survey->use.object);
    votes_clear(&survey->sites);
    g_free(survey);
}

/* A vector access may run on into the next elements. */
static void count_fields(StructUse *use, const FieldPlace *place) {
    uint64_t start = place->part.element_offset;
    for (FieldUse *field = use->fields; field < use->fields + use->field_count; field++)
        field->samples +=
            start - field->offset < field->size ||
            (field->offset + use->element_size - start) % use->element_size < place->size;
}

static gint hotter_use(gconstpointer left, gconstpointer right) {
    const StructUse *a = *(StructUse *const *)left, *b = *(StructUse *const *)right;
    return ORDER(b->weight, a->weight);
}

GPtrArray *struct_uses_new(const Selection *selection) {
    const DataNames *names = data_names_of(selection->profile);
    const OwnCode *own = own_code_of(selection->profile);
    GPtrArray *uses = g_ptr_array_new_with_free_func(survey_free);
    g_autoptr(FieldPlaces) places = field_places_new(selection->profile);
    g_autoptr(GHashTable) by_array =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GHashTable) by_place = g_hash_table_new(nullptr, nullptr);
    FOR_EACH_SELECTED (sample, selection) {
        if (!sample_has_address(sample) || !names->objects[sample->object].type)
            continue;
        const FieldPlace *place = field_places_find(places, sample);
        if (!place->part.element)
            continue;
        Survey *survey = g_hash_table_lookup(by_place, place);
        if (!survey) {
            char *key = g_strdup_printf("%u %u %.*s", place->variable, place->part.element,
                                        (int)place->part.array_length, place->part.folded);
            if (!(survey = g_hash_table_lookup(by_array, key)))
                g_ptr_array_add(uses, survey = survey_new(names, place));
            g_hash_table_insert(by_array, key, survey);
            g_hash_table_insert(by_place, (void *)place, survey);
        }
        survey->use.samples++;
        survey->use.weight += sample->weight;
        count_fields(&survey->use, place);
        votes_add(&survey->sites, own_code_site(own, sample->stack), 1);
        survey->use.site = survey->sites.leader;
    }
    g_ptr_array_sort(uses, hotter_use);
    return uses;
}
