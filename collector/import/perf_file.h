/* What a perf.data file says about its recording, in its header or, in the form that perf writes to
 * a pipe, among its records. */
#pragma once

#include "collector/import/perf_stream.h"
#include "common/experiment/schema.h"

typedef struct {
    struct perf_event_attr attr;
    char *name; /* null if the file does not give it */
    uint64_t samples;
    bool accesses_memory; /* a sample of it is marked as a load or a store */
    Id event;             /* for the importer's use */
} PerfEvent;

typedef struct {
    Cursor data;
    bool cut_short;
    GPtrArray *events;        /* of PerfEvent; there is at least one */
    GHashTable *events_by_id; /* keys are the 64-bit ids themselves */
    GHashTable *build_ids;    /* from a path to GBytes */
    uint64_t first_ns, last_ns;
    uint64_t unix_offset_ns; /* makes a record's time a Unix time; 0 if unknown */
    /* Each is null or 0 if unknown. */
    char *host, *release, *isa;
    GPtrArray *arguments; /* of perf itself */
    uint32_t cpus;
} PerfFile;

/* Reads through all of `bytes`, which it borrows. Errors speak of the file as "it". */
PerfFile *perf_file_new(const uint8_t *bytes, size_t size, GError **error);
void perf_file_free(PerfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfFile, perf_file_free)

/* The event that one of the kernel's records belongs to, and its time. null for a sample of an
 * event that the file does not describe. */
PerfEvent *perf_file_event_of(const PerfFile *file, const FileRecord *record, uint64_t *time_ns);
