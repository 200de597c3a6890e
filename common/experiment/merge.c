#include "common/experiment/store.h"

#include <string.h>

/* `ids[kind][id]` is what a record of the other experiment is called in this one. */
static void translate(const Schema *schema, void *record, Id *const *ids, uint64_t offset_ns) {
    for (const Field *field = schema->fields; field < schema->fields + schema->field_count;
         field++) {
        if (field->type == FIELD_LINK)
            field_set(field, record, ids[field->target][field_get(field, record)]);
        else if (field->type == FIELD_TIME)
            field_set(field, record, field_get(field, record) + offset_ns);
    }
}

/* One rank may have kept what another left out, such as the bytes of a function. */
static void fill_gaps(RecordKind kind, Id id, void *kept, const void *other) {
    const Schema *schema = schema_of(kind);
    for (unsigned i = schema->key_fields; i < schema->field_count; i++) {
        const Field *field = &schema->fields[i];
        uint64_t value = field_get(field, other);
        bool links_forward = field->type == FIELD_LINK && field->target == kind && value >= id;
        if (!field_get(field, kept) && !links_forward)
            field_set(field, kept, value);
    }
}

void experiment_merge(Experiment *experiment, const Experiment *other, uint64_t offset_ns) {
    Id *ids[KIND_COUNT];
    ids[KIND_String] = g_new0(Id, other->strings.count);
    FOR_EACH_RECORD (string, other->strings)
        ids[KIND_String][ID_OF(string, other->strings)] =
            experiment_add_bytes(experiment, string->bytes, string->size);

    for (RecordKind kind = KIND_String + 1; kind < KIND_COUNT; kind++) {
        const Schema *schema = schema_of(kind);
        g_autofree void *record = g_malloc(schema->record_size);
        ids[kind] = g_new0(Id, other->kinds[kind].count);
        for (Id id = 1; id < other->kinds[kind].count; id++) {
            memcpy(record, experiment_record(other, kind, id), schema->record_size);
            translate(schema, record, ids, offset_ns);
            Id merged = ids[kind][id] = experiment_add(experiment, kind, record);
            if (schema->key_fields)
                fill_gaps(kind, merged, experiment_amend(experiment, kind, merged), record);
        }
    }
    for (RecordKind kind = 0; kind < KIND_COUNT; kind++)
        g_free(ids[kind]);
}
