#include "collector/import/perf_stream.h"

#include <zstd.h>

/* Room for the largest record, and more. */
enum { BUFFER_BYTES = 1 << 20 };

/* The payloads of all compressed records form one stream, in which a record may span two. */
typedef struct {
    RecordVisitor *visit;
    void *context;
    ZSTD_DStream *stream;
    ZSTD_outBuffer buffer;
} Walk;

bool perf_stream_take(Cursor *cursor, FileRecord *record) {
    *record = (FileRecord){.bytes = cursor->at};
    if (!cursor_take(cursor, sizeof record->header))
        return false;
    memcpy(&record->header, record->bytes, sizeof record->header);
    record->body = cursor_split(cursor, record->header.size - sizeof record->header);
    return !cursor->failed;
}

static bool check_size(const FileRecord *record, GError **error) {
    return (!record->header.type && !record->header.size) ||
           record->header.size >= sizeof record->header ||
           failure(error, "it is damaged: a record claims a size of %u bytes", record->header.size);
}

/* Visits the whole records in the buffer, and keeps the rest. */
static bool drain(Walk *walk, GError **error) {
    Cursor cursor = cursor_over(walk->buffer.dst, walk->buffer.pos);
    FileRecord record;
    while (perf_stream_take(&cursor, &record))
        if (!walk->visit(walk->context, &record, error))
            return false;
    walk->buffer.pos -= record.bytes - (const uint8_t *)walk->buffer.dst;
    memmove(walk->buffer.dst, record.bytes, walk->buffer.pos);
    return walk->buffer.pos < sizeof record.header || record.header.size > walk->buffer.pos ||
           failure(error, "it is damaged: a compressed record is smaller than its header");
}

static bool decompress(Walk *walk, FileRecord *record, GError **error) {
    Cursor payload = record->header.type == PERF_FILE_COMPRESSED2
                         ? cursor_split(&record->body, cursor_u64(&record->body))
                         : record->body;
    if (payload.failed)
        return failure(error, "it is damaged: compressed data runs past its record");
    if (!walk->stream) {
        walk->stream = ZSTD_createDStream();
        walk->buffer = (ZSTD_outBuffer){g_malloc(BUFFER_BYTES), BUFFER_BYTES, 0};
    }
    ZSTD_inBuffer input = {payload.at, cursor_left(&payload), 0};
    for (bool more = input.size; more;) {
        size_t result = ZSTD_decompressStream(walk->stream, &walk->buffer, &input);
        if (ZSTD_isError(result))
            return failure(error, "its compressed data is damaged: %s", ZSTD_getErrorName(result));
        more = input.pos < input.size || walk->buffer.pos == walk->buffer.size;
        if (!drain(walk, error))
            return false;
    }
    return true;
}

static bool walk_records(Walk *walk, Cursor *data, GError **error) {
    while (cursor_left(data)) {
        FileRecord record;
        if (!perf_stream_take(data, &record))
            return check_size(&record, error);
        record.lasting = true;
        uint32_t type = record.header.type;
        /* These two are followed by a payload that their size leaves out. */
        if (type == PERF_FILE_AUXTRACE)
            cursor_take(data, cursor_u64(&record.body));
        else if (type == PERF_FILE_TRACING_DATA)
            cursor_take(data, cursor_u32(&record.body));
        else if (type == PERF_FILE_COMPRESSED || type == PERF_FILE_COMPRESSED2
                     ? !decompress(walk, &record, error)
                     : !walk->visit(walk->context, &record, error))
            return false;
    }
    return true;
}

bool perf_stream_walk(Cursor *data, RecordVisitor *visit, void *context, GError **error) {
    Walk walk = {.visit = visit, .context = context};
    bool walked = walk_records(&walk, data, error);
    data->failed |= walk.buffer.pos > 0;
    ZSTD_freeDStream(walk.stream);
    g_free(walk.buffer.dst);
    return walked;
}
