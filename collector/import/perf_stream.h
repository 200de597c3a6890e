/* Walks the records in the data of a perf.data file, through its compression. */
#pragma once

#include <linux/perf_event.h>

#include "common/cursor.h"
#include "common/error.h"

/* The types of record that perf adds to the kernel's. */
enum {
    PERF_FILE_FIRST_TYPE = 64,
    PERF_FILE_ATTR = 64,
    PERF_FILE_TRACING_DATA = 66,
    PERF_FILE_BUILD_ID = 67,
    PERF_FILE_FINISHED_ROUND = 68,
    PERF_FILE_AUXTRACE = 71,
    PERF_FILE_EVENT_UPDATE = 78,
    PERF_FILE_FEATURE = 80,
    PERF_FILE_COMPRESSED = 81,
    PERF_FILE_COMPRESSED2 = 83,
};

typedef struct {
    struct perf_event_header header;
    const uint8_t *bytes; /* `header.size` of them, the header included; perhaps not aligned */
    Cursor body;
    bool lasting; /* they lie in the file itself; else they are valid only during the visit */
} FileRecord;

/* False, and the cursor has failed, if no whole record comes next. */
bool perf_stream_take(Cursor *cursor, FileRecord *record);

/* Gives false, with an error, to end the walk. */
typedef bool RecordVisitor(void *context, const FileRecord *record, GError **error);

/* Advances `data`. If that ends within a record, it succeeds and leaves the cursor failed. */
bool perf_stream_walk(Cursor *data, RecordVisitor *visit, void *context, GError **error);
