#include "common/experiment/file.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

#include "common/arithmetic.h"
#include "common/error.h"
#include "common/experiment/format.h"
#include "common/experiment/store.h"
#include "common/varint.h"

enum { COMPRESSION_LEVEL = 3, STRING_CHUNK_BYTES = 4 << 20 };

struct ExperimentWriter {
    Experiment *experiment;
    int fd;
    char *name;
    int failure; /* the errno of the first failed write */
    ZSTD_CCtx *compressor;
    GString *payload, *pending;
    uint64_t column[CHUNK_RECORD_LIMIT];
};

ExperimentWriter *experiment_writer_new(Experiment *experiment, int fd, const char *name) {
    ExperimentWriter *writer = g_new0(ExperimentWriter, 1);
    writer->experiment = experiment;
    writer->fd = fd;
    writer->name = g_strdup(name);
    writer->compressor = ZSTD_createCCtx();
    writer->payload = g_string_new(nullptr);
    writer->pending = g_string_new(FORMAT_MAGIC);
    g_string_append_len(writer->pending, (const char *)&(uint32_t){FORMAT_VERSION},
                        sizeof(uint32_t));
    return writer;
}

void experiment_writer_free(ExperimentWriter *writer) {
    if (!writer)
        return;
    close(writer->fd);
    ZSTD_freeCCtx(writer->compressor);
    g_string_free(writer->payload, true);
    g_string_free(writer->pending, true);
    g_free(writer->name);
    g_free(writer);
}

static uint64_t difference(const uint64_t *values, uint32_t i) {
    uint64_t step = values[i] - (i ? values[i - 1] : 0);
    return step << 1 ^ -(step >> 63);
}

/* Differences repeat less than values do, so they must be clearly shorter to be worth it. */
static void put_column(GString *out, const uint64_t *values, uint32_t count, bool nearby) {
    uint64_t value_bytes = 0, difference_bytes = 0;
    for (uint32_t i = 0; i < count && !nearby; i++) {
        value_bytes += (g_bit_storage(values[i]) + 6) / 7;
        difference_bytes += (g_bit_storage(difference(values, i)) + 6) / 7;
    }
    bool differences = nearby || difference_bytes * 5 < value_bytes * 4;
    varint_append(out, differences ? COLUMN_DIFFERENCES : COLUMN_VALUES);
    for (uint32_t i = 0; i < count; i++)
        varint_append(out, differences ? difference(values, i) : values[i]);
}

/* Compresses the payload into a chunk at the end of the pending bytes. */
static void close_chunk(ExperimentWriter *writer, const char *tag) {
    GString *payload = writer->payload, *out = writer->pending;
    ChunkHeader header = {};
    size_t start = out->len, room = ZSTD_compressBound(payload->len);
    g_string_set_size(out, start + sizeof header + room);
    char *frame = out->str + start + sizeof header;
    size_t size = payload->len ? ZSTD_compressCCtx(writer->compressor, frame, room, payload->str,
                                                   payload->len, COMPRESSION_LEVEL)
                               : 0;
    if (ZSTD_isError(size))
        g_error("compressing: %s", ZSTD_getErrorName(size));
    memcpy(header.tag, tag, sizeof header.tag);
    header.size = size;
    header.payload_checksum = checksum(frame, size);
    header.header_checksum = chunk_header_checksum(&header);
    memcpy(out->str + start, &header, sizeof header);
    g_string_truncate(out, start + sizeof header + size);
    g_string_truncate(payload, 0);
}

static void put_strings(ExperimentWriter *writer, Id first) {
    const Experiment *experiment = writer->experiment;
    for (Id id = first; id < experiment->strings.count; id++) {
        const String *string = &experiment->strings.at[id];
        varint_append(writer->payload, string->size);
        g_string_append_len(writer->payload, string->bytes, string->size);
        if (writer->payload->len >= STRING_CHUNK_BYTES || id + 1 == experiment->strings.count)
            close_chunk(writer, schema_of(KIND_String)->tag);
    }
}

/* One chunk: the amended records `ids`, or with null the new ones from `first` on. */
static void put_records(ExperimentWriter *writer, RecordKind kind, const Id *ids, Id first,
                        uint32_t count) {
    const Schema *schema = schema_of(kind);
    const char *records = writer->experiment->kinds[kind].at;
    varint_append(writer->payload, ids ? CHUNK_AMENDS : CHUNK_APPENDS);
    varint_append(writer->payload, count);
    varint_append(writer->payload, schema->field_count);
    if (ids) {
        for (uint32_t i = 0; i < count; i++)
            writer->column[i] = ids[i];
        put_column(writer->payload, writer->column, count, true);
    }
    for (const Field *field = schema->fields; field < schema->fields + schema->field_count;
         field++) {
        for (uint32_t i = 0; i < count; i++)
            writer->column[i] =
                field_get(field, records + (ids ? ids[i] : first + i) * schema->record_size);
        put_column(writer->payload, writer->column, count,
                   field->type == FIELD_NEARBY || field->type == FIELD_TIME);
    }
    close_chunk(writer, schema->tag);
}

static int compare_ids(const void *a, const void *b) {
    return ORDER(*(const Id *)a, *(const Id *)b);
}

static void put_amended(ExperimentWriter *writer, RecordKind kind, GArray *amended) {
    g_array_sort(amended, compare_ids);
    Id *ids = &g_array_index(amended, Id, 0);
    uint32_t count = 0;
    for (uint32_t i = 0; i < amended->len; i++)
        if (!count || ids[count - 1] != ids[i])
            ids[count++] = ids[i];
    for (uint32_t at = 0; at < count; at += CHUNK_RECORD_LIMIT)
        put_records(writer, kind, ids + at, 0, MIN(count - at, CHUNK_RECORD_LIMIT));
}

static void put_kind(ExperimentWriter *writer, RecordKind kind) {
    KindStore *store = &writer->experiment->store->kinds[kind];
    uint32_t *count = &writer->experiment->kinds[kind].count;
    if (kind == KIND_String)
        put_strings(writer, store->written);
    else
        for (Id first = store->written; first < *count; first += CHUNK_RECORD_LIMIT)
            put_records(writer, kind, nullptr, first, MIN(*count - first, CHUNK_RECORD_LIMIT));
    if (store->amended)
        put_amended(writer, kind, store->amended);
    g_clear_pointer(&store->amended, g_array_unref);
    if (schema_of(kind)->streamed)
        *count = 1;
    store->written = *count;
}

bool experiment_writer_flush(ExperimentWriter *writer, GError **error) {
    for (RecordKind kind = 0; kind < KIND_COUNT; kind++)
        put_kind(writer, kind);
    close_chunk(writer, COMMIT_TAG);
    GString *out = writer->pending;
    for (size_t done = 0; done < out->len && !writer->failure;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(writer->fd, out->str + done, out->len - done));
        if (written < 0)
            writer->failure = errno;
        done += written;
    }
    g_string_truncate(out, 0);
    return !writer->failure ||
           failure(error, "cannot write %s: %s", writer->name, g_strerror(writer->failure));
}
