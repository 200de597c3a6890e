/* The bookkeeping behind an Experiment, for the files of this folder only. */
#pragma once

#include "common/experiment/experiment.h"

/* The most records of one kind, and so the highest Id. */
constexpr uint32_t RECORD_LIMIT = UINT32_C(1) << 30;

typedef struct {
    uint32_t hash;
    Id id;
} IndexSlot;

typedef struct {
    uint32_t capacity;
    /* An open-addressed index by key. It is brought up to date only when a record is looked up,
     * so an experiment that is only read never pays for it. */
    IndexSlot *slots;
    uint32_t slot_count, indexed;
    uint32_t written; /* records below this Id are in the file... */
    GArray *amended;  /* ...but these Ids have changed since; null if none has */
} KindStore;

struct ExperimentStore {
    KindStore kinds[KIND_COUNT];
    GStringChunk *string_bytes;
};

/* Appends `count` records of zeros, without regard to keys, and gives the first. */
void *experiment_grow(Experiment *experiment, RecordKind kind, uint32_t count);
/* Appends a string without looking for an equal one. */
Id experiment_append_string(Experiment *experiment, const void *bytes, size_t size);

static inline void *experiment_record(const Experiment *experiment, RecordKind kind, Id id) {
    return experiment->kinds[kind].at + (size_t)id * schema_of(kind)->record_size;
}
