#include "common/experiment/store.h"

#include <string.h>

#include "common/arithmetic.h"

Experiment *experiment_new(void) {
    Experiment *experiment = g_new0(Experiment, 1);
    experiment->store = g_new0(struct ExperimentStore, 1);
    experiment->store->string_bytes = g_string_chunk_new(1 << 16);
    for (RecordKind kind = 0; kind < KIND_COUNT; kind++) {
        experiment_grow(experiment, kind, 1);
        experiment->store->kinds[kind].indexed = experiment->store->kinds[kind].written = 1;
    }
    experiment->strings.at[0].bytes = "";
    return experiment;
}

void experiment_free(Experiment *experiment) {
    if (!experiment)
        return;
    for (RecordKind kind = 0; kind < KIND_COUNT; kind++) {
        g_free(experiment->kinds[kind].at);
        g_free(experiment->store->kinds[kind].slots);
        g_clear_pointer(&experiment->store->kinds[kind].amended, g_array_unref);
    }
    g_string_chunk_free(experiment->store->string_bytes);
    g_free(experiment->store);
    g_free(experiment);
}

void *experiment_grow(Experiment *experiment, RecordKind kind, uint32_t count) {
    KindStore *store = &experiment->store->kinds[kind];
    size_t size = schema_of(kind)->record_size;
    uint32_t first = experiment->kinds[kind].count;
    if (count > RECORD_LIMIT - first)
        g_error("out of memory for %s records", schema_of(kind)->tag);
    if (first + count > store->capacity) {
        store->capacity = MAX(first + count, store->capacity * 2);
        experiment->kinds[kind].at = g_realloc_n(experiment->kinds[kind].at, store->capacity, size);
    }
    experiment->kinds[kind].count += count;
    return memset(experiment->kinds[kind].at + first * size, 0, count * size);
}

Id experiment_append_string(Experiment *experiment, const void *bytes, size_t size) {
    String *string = experiment_grow(experiment, KIND_String, 1);
    string->bytes = g_string_chunk_insert_len(experiment->store->string_bytes, bytes, size);
    string->size = size;
    return ID_OF(string, experiment->strings);
}

static uint32_t key_hash(RecordKind kind, const void *record) {
    uint64_t hash = 0;
    if (kind == KIND_String) {
        const String *string = record;
        for (size_t at = 0; at < string->size; at += sizeof hash) {
            uint64_t word = 0;
            memcpy(&word, string->bytes + at, MIN(sizeof word, string->size - at));
            hash = hash_add(hash, word);
        }
        return hash_add(hash, string->size);
    }
    const Schema *schema = schema_of(kind);
    for (unsigned i = 0; i < schema->key_fields; i++)
        hash = hash_add(hash, field_get(&schema->fields[i], record));
    return hash;
}

static bool keys_equal(RecordKind kind, const void *a, const void *b) {
    if (kind == KIND_String) {
        const String *first = a, *second = b;
        return first->size == second->size && !memcmp(first->bytes, second->bytes, first->size);
    }
    const Schema *schema = schema_of(kind);
    for (unsigned i = 0; i < schema->key_fields; i++)
        if (field_get(&schema->fields[i], a) != field_get(&schema->fields[i], b))
            return false;
    return true;
}

/* The slot that holds the record's key, or the empty one where it belongs. */
static IndexSlot *probe(Experiment *experiment, RecordKind kind, const void *record) {
    KindStore *store = &experiment->store->kinds[kind];
    uint32_t hash = key_hash(kind, record);
    for (uint32_t at = hash;; at++) {
        IndexSlot *slot = &store->slots[at & (store->slot_count - 1)];
        if (!slot->id)
            slot->hash = hash;
        if (!slot->id || (slot->hash == hash &&
                          keys_equal(kind, record, experiment_record(experiment, kind, slot->id))))
            return slot;
    }
}

static void enlarge_index(KindStore *store, uint32_t records) {
    g_autofree IndexSlot *old = store->slots;
    uint32_t old_count = store->slot_count;
    store->slot_count = UINT32_C(2) << g_bit_storage(MAX(records - 1, 32));
    store->slots = g_new0(IndexSlot, store->slot_count);
    for (uint32_t i = 0; i < old_count; i++) {
        if (!old[i].id)
            continue;
        uint32_t at = old[i].hash;
        while (store->slots[at & (store->slot_count - 1)].id)
            at++;
        store->slots[at & (store->slot_count - 1)] = old[i];
    }
}

/* The Id of the record with this key. If that is the next free Id, the caller must append it. */
static Id claim(Experiment *experiment, RecordKind kind, const void *record) {
    KindStore *store = &experiment->store->kinds[kind];
    uint32_t count = experiment->kinds[kind].count;
    if (count > store->slot_count / 2)
        enlarge_index(store, count);
    for (; store->indexed < count; store->indexed++)
        probe(experiment, kind, experiment_record(experiment, kind, store->indexed))->id =
            store->indexed;
    IndexSlot *slot = probe(experiment, kind, record);
    if (!slot->id)
        slot->id = store->indexed++;
    return slot->id;
}

Id experiment_add_bytes(Experiment *experiment, const void *bytes, size_t size) {
    if (!size)
        return 0;
    Id id = claim(experiment, KIND_String, &(String){bytes, size});
    return id < experiment->strings.count ? id : experiment_append_string(experiment, bytes, size);
}

Id experiment_add_string(Experiment *experiment, const char *text) {
    return text ? experiment_add_bytes(experiment, text, strlen(text)) : 0;
}

Id experiment_add(Experiment *experiment, RecordKind kind, const void *record) {
    const Schema *schema = schema_of(kind);
    Id next = experiment->kinds[kind].count;
    Id id = schema->key_fields ? claim(experiment, kind, record) : next;
    if (id == next)
        memcpy(experiment_grow(experiment, kind, 1), record, schema->record_size);
    return id;
}

void *experiment_amend(Experiment *experiment, RecordKind kind, Id id) {
    KindStore *store = &experiment->store->kinds[kind];
    if (id < store->written) {
        if (!store->amended)
            store->amended = g_array_new(false, false, sizeof id);
        GArray *amended = store->amended;
        if (!amended->len || g_array_index(amended, Id, amended->len - 1) != id)
            g_array_append_val(amended, id);
    }
    return experiment_record(experiment, kind, id);
}

void experiment_note(Experiment *experiment, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    experiment_add_note(experiment, (Note){experiment_add_string(experiment, text)});
}
