/* An experiment in memory: an array of records for each kind, linked by Id.
 *
 * `experiment->threads.at[id]` is a record, and `.count` is one more than the highest Id. Record 0
 * of every kind is all zeros, so a link that is none can be followed safely. Adding a record may
 * move the others of its kind. */
#pragma once

#include <glib.h>

#include "common/experiment/call_records.h"
#include "common/experiment/code_records.h"
#include "common/experiment/data_records.h"
#include "common/experiment/loop_records.h"
#include "common/experiment/run_records.h"
#include "common/experiment/sample_records.h"
#include "common/experiment/type_records.h"
#include "common/experiment/wait_records.h"

/* Text or machine code, stored once. A NUL follows the last byte. Names come from the profiled
 * program: they may hold any byte. */
typedef struct {
    const char *bytes;
    uint32_t size;
} String;

/* Every kind but strings, each after the kinds that it links to. */
#define RECORDS(X)  \
    RUN_RECORDS(X)  \
    CODE_RECORDS(X) \
    LOOP_RECORDS(X) \
    CALL_RECORDS(X) \
    TYPE_RECORDS(X) \
    DATA_RECORDS(X) \
    WAIT_RECORDS(X) \
    SAMPLE_RECORDS(X)

#define AS_KIND(Type, one, many) KIND_##Type,
typedef enum { KIND_String, RECORDS(AS_KIND) KIND_COUNT } RecordKind;

#define AS_SCHEMA(Type, one, many) extern const Schema schema_of_##Type;
RECORDS(AS_SCHEMA)
const Schema *schema_of(RecordKind kind);

#define RECORDS_OF(Type) \
    struct {             \
        Type *at;        \
        uint32_t count;  \
    }
#define AS_MEMBER(Type, one, many) RECORDS_OF(Type) many;

typedef struct {
    union {
        struct {
            RECORDS_OF(String) strings;
            RECORDS(AS_MEMBER)
        };
        RECORDS_OF(char) kinds[KIND_COUNT];
    };
    struct ExperimentStore *store;
} Experiment;

#define FOR_EACH_RECORD(record, records) \
    for (auto record = (records).at + 1; record < (records).at + (records).count; record++)
#define ID_OF(record, records) ((Id)((record) - (records).at))

Experiment *experiment_new(void);
void experiment_free(Experiment *experiment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Experiment, experiment_free)

/* The Id of a string, which is added if new. null and the empty string are 0. */
Id experiment_add_bytes(Experiment *experiment, const void *bytes, size_t size);
Id experiment_add_string(Experiment *experiment, const char *text);

/* Never null: string 0 is "". Valid for as long as the experiment. */
static inline const char *experiment_text(const Experiment *experiment, Id string) {
    return experiment->strings.at[string].bytes;
}

/* Adds a copy of the record, or finds the one with the same key (see Schema), and gives its Id. */
Id experiment_add(Experiment *experiment, RecordKind kind, const void *record);
/* The record, to be changed outside its key. A writer stores it again at its next flush. */
void *experiment_amend(Experiment *experiment, RecordKind kind, Id id);

/* Typed forms of both: experiment_add_thread(e, (Thread){...}), experiment_amend_thread(e, id). */
#define AS_ACCESSORS(Type, one, many)                                            \
    static inline Id experiment_add_##one(Experiment *experiment, Type record) { \
        return experiment_add(experiment, KIND_##Type, &record);                 \
    }                                                                            \
    static inline Type *experiment_amend_##one(Experiment *experiment, Id id) {  \
        return experiment_amend(experiment, KIND_##Type, id);                    \
    }
RECORDS(AS_ACCESSORS)

/* Adds a Note. */
[[gnu::format(printf, 2, 3)]]
void experiment_note(Experiment *experiment, const char *format, ...);

/* The node under which stacks that did not reach their thread's root hang. */
static inline Id experiment_truncated_root(Experiment *experiment) {
    return experiment_add_stack(experiment, (Stack){});
}

/* Adds all of `other`, such as another rank, whose clock began `offset_ns` after this one's. */
void experiment_merge(Experiment *experiment, const Experiment *other, uint64_t offset_ns);
