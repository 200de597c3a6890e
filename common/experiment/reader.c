#include "common/experiment/file.h"

#include <errno.h>
#include <stdio.h>
#include <zstd.h>

#include "common/cursor.h"
#include "common/error.h"
#include "common/experiment/format.h"
#include "common/experiment/store.h"

/* A file may expand to this much memory, and this much more for each of its bytes. Real ones
 * expand some twenty times; the limit stops a small file from taking the machine. */
constexpr uint64_t EXPANSION_BASE_BYTES = UINT64_C(256) << 20;
constexpr int EXPANSION_FACTOR = 1000;

typedef struct {
    Experiment *experiment;
    ZSTD_DCtx *decompressor;
    GByteArray *payload;
    uint64_t room_bytes;
    bool run_only;       /* only the first flush is read, and of that the Run and its strings */
    const char *problem; /* what is wrong with the chunk in hand */
    uint64_t column[CHUNK_RECORD_LIMIT];
    Id ids[CHUNK_RECORD_LIMIT];
} Reader;

static void reader_free(Reader *reader) {
    experiment_free(reader->experiment);
    ZSTD_freeDCtx(reader->decompressor);
    g_byte_array_unref(reader->payload);
    g_free(reader);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)

static bool refuse(Reader *reader, const char *problem) {
    reader->problem = problem;
    return false;
}

static bool take_room(Reader *reader, uint64_t bytes) {
    if (bytes > reader->room_bytes)
        return refuse(reader,
                      "it expands to more than " G_STRINGIFY(EXPANSION_FACTOR) " times its size");
    reader->room_bytes -= bytes;
    return true;
}

static bool make_room(Reader *reader, RecordKind kind, uint32_t count) {
    if (count > RECORD_LIMIT - reader->experiment->kinds[kind].count)
        return refuse(reader, "it holds more than 2^30 records of one kind");
    return take_room(reader, count * schema_of(kind)->record_size);
}

static bool read_strings(Reader *reader, Cursor *cursor) {
    while (cursor_left(cursor)) {
        uint64_t size = cursor_varint(cursor);
        const uint8_t *bytes = cursor_take(cursor, size);
        if (cursor->failed)
            return refuse(reader, "a string is cut short");
        if (!make_room(reader, KIND_String, 1))
            return false;
        experiment_append_string(reader->experiment, bytes, size);
    }
    return true;
}

static bool read_column(Reader *reader, Cursor *cursor, uint32_t count) {
    Cursor local = *cursor; /* the compiler keeps a copy in registers */
    uint64_t encoding = cursor_varint(&local), previous = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t value = cursor_varint(&local);
        if (encoding == COLUMN_DIFFERENCES)
            value = previous += value >> 1 ^ -(value & 1);
        reader->column[i] = value;
    }
    *cursor = local;
    return (!local.failed && encoding <= COLUMN_DIFFERENCES) ||
           refuse(reader, "a column is malformed");
}

/* Checks the column, and stores it in the chunk's records. */
static bool store_column(Reader *reader, RecordKind kind, Field field, uint32_t count) {
    char *records = reader->experiment->kinds[kind].at;
    size_t size = schema_of(kind)->record_size;
    bool link = field.type == FIELD_LINK, own_kind = link && field.target == kind;
    uint64_t highest = link ? reader->experiment->kinds[field.target].count - 1 : field.limit - 1;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t value = reader->column[i];
        if (value < field.required || value > (own_kind ? reader->ids[i] - 1 : highest))
            return refuse(reader, link ? "a record refers to one that is not there"
                                       : "a value is out of range");
        field_set(&field, records + reader->ids[i] * size, value);
    }
    return true;
}

/* Sets `ids` to the records that the chunk amends, or to new ones. */
static bool find_records(Reader *reader, RecordKind kind, Cursor *cursor, uint64_t mode,
                         uint32_t count) {
    Id next = reader->experiment->kinds[kind].count;
    if (mode == CHUNK_APPENDS) {
        if (!make_room(reader, kind, count))
            return false;
        experiment_grow(reader->experiment, kind, count);
    } else if (!read_column(reader, cursor, count)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (mode == CHUNK_AMENDS && (!reader->column[i] || reader->column[i] >= next))
            return refuse(reader, "it amends a record that is not there");
        reader->ids[i] = mode == CHUNK_AMENDS ? reader->column[i] : next + i;
    }
    return true;
}

/* Columns that the file lacks are zeros, and those that this version does not know are left. */
static bool read_records(Reader *reader, RecordKind kind, Cursor *cursor) {
    const Schema *schema = schema_of(kind);
    uint64_t mode = cursor_varint(cursor), count = cursor_varint(cursor),
             columns = cursor_varint(cursor);
    if (cursor->failed || mode > CHUNK_AMENDS || count > CHUNK_RECORD_LIMIT || !columns)
        return refuse(reader, "a chunk's heading is malformed");
    if (!find_records(reader, kind, cursor, mode, count))
        return false;
    for (unsigned i = 0; i < schema->field_count; i++) {
        if (i >= columns)
            memset(reader->column, 0, count * sizeof *reader->column);
        else if (!read_column(reader, cursor, count))
            return false;
        if (!store_column(reader, kind, schema->fields[i], count))
            return false;
    }
    return true;
}

static bool read_chunk(Reader *reader, const ChunkHeader *header, const uint8_t *frame) {
    if (checksum(frame, header->size) != header->payload_checksum)
        return refuse(reader, "a checksum does not match");
    RecordKind kind = 0;
    while (kind < KIND_COUNT && memcmp(header->tag, schema_of(kind)->tag, sizeof header->tag) != 0)
        kind++;
    if (kind == KIND_COUNT || (reader->run_only && kind > KIND_Run))
        return true;
    uint64_t size = ZSTD_getFrameContentSize(frame, header->size);
    if (size > CHUNK_BYTE_LIMIT)
        return refuse(reader, "a chunk has no size, or one above 1 GiB");
    if (!take_room(reader, size))
        return false;
    g_byte_array_set_size(reader->payload, size);
    if (ZSTD_decompressDCtx(reader->decompressor, reader->payload->data, size, frame,
                            header->size) != size)
        return refuse(reader, "a chunk does not decompress");
    Cursor cursor = cursor_over(reader->payload->data, size);
    return kind == KIND_String ? read_strings(reader, &cursor)
                               : read_records(reader, kind, &cursor);
}

/* The next chunk's frame; null where the file ends, or, with a problem, where it is damaged. */
static const uint8_t *next_chunk(Reader *reader, Cursor *cursor, ChunkHeader *header) {
    const uint8_t *bytes = cursor_take(cursor, sizeof *header);
    if (!bytes)
        return nullptr;
    memcpy(header, bytes, sizeof *header);
    if (chunk_header_checksum(header) == header->header_checksum)
        return cursor_take(cursor, header->size);
    /* A crash of the machine can leave a file's last blocks as zeros. */
    if (bytes[0] || memcmp(bytes, bytes + 1, cursor->end - bytes - 1) != 0)
        refuse(reader, "a checksum does not match");
    return nullptr;
}

/* Reads the chunks of whole flushes. Leaves `cursor` at a damaged chunk. */
static bool read_chunks(Reader *reader, Cursor *cursor) {
    ChunkHeader header;
    const uint8_t *committed = cursor->at, *chunk = cursor->at;
    for (Cursor ahead = *cursor; next_chunk(reader, &ahead, &header); chunk = ahead.at) {
        if (memcmp(header.tag, COMMIT_TAG, sizeof header.tag) != 0)
            continue;
        committed = ahead.at;
        if (reader->run_only)
            break;
    }
    if (reader->problem)
        cursor->at = chunk;
    while (cursor->at < committed && !reader->problem) {
        Cursor ahead = *cursor;
        const uint8_t *frame = next_chunk(reader, &ahead, &header);
        if (frame && read_chunk(reader, &header, frame))
            *cursor = ahead;
    }
    return !reader->problem;
}

static bool read_heading(Cursor *cursor, const char *name, GError **error) {
    if (!cursor_left(cursor))
        return failure(error, "%s is empty", name);
    const uint8_t *magic = cursor_take(cursor, MAGIC_BYTES);
    uint32_t version = cursor_u32(cursor);
    if (magic && !memcmp(magic, "PERFILE2", MAGIC_BYTES))
        return failure(error, "%s is a recording of perf: convert it with `ptu import`", name);
    if (!magic || cursor->failed || memcmp(magic, FORMAT_MAGIC, MAGIC_BYTES) != 0)
        return failure(error, "%s is not a ptu experiment", name);
    if (version != FORMAT_VERSION)
        return failure(error,
                       "%s has format version %u, and this ptu reads version %d: use a newer ptu",
                       name, version, FORMAT_VERSION);
    return true;
}

static Experiment *parse(const uint8_t *bytes, size_t size, const char *name, bool run_only,
                         GError **error) {
    Cursor cursor = cursor_over(bytes, size);
    if (!read_heading(&cursor, name, error))
        return nullptr;
    g_autoptr(Reader) reader = g_malloc(sizeof *reader);
    reader->experiment = experiment_new();
    reader->decompressor = ZSTD_createDCtx();
    reader->payload = g_byte_array_new();
    reader->room_bytes = EXPANSION_BASE_BYTES + size * EXPANSION_FACTOR;
    reader->run_only = run_only;
    reader->problem = nullptr;
    Experiment *experiment = reader->experiment;
    if (!read_chunks(reader, &cursor))
        return null_failure(error,
                            "%s is damaged at byte %td: %s; `head -c %td` keeps what comes before",
                            name, cursor.at - bytes, reader->problem, cursor.at - bytes);
    if (experiment->runs.count != 2)
        return null_failure(error,
                            experiment->runs.count < 2 ? "%s ends before its recording begins"
                                                       : "%s is damaged: it holds several runs",
                            name);
    if (!experiment->runs.at[1].named)
        experiment_note(experiment,
                        "The recording is unfinished: it covers the first %.1f s of the run.",
                        experiment->runs.at[1].wall_ns * 1e-9);
    return g_steal_pointer(&reader->experiment);
}

Experiment *experiment_parse(const uint8_t *bytes, size_t size, const char *name, GError **error) {
    return parse(bytes, size, name, false, error);
}

/* Reads no further than it must: a file that is no experiment is refused after one block. */
static Experiment *read_file(const char *path, bool run_only, GError **error) {
    enum { BLOCK_BYTES = 1 << 16 };
    FILE *file = fopen(path, "rbe");
    if (!file)
        return null_failure(error, "cannot open %s: %s", path, g_strerror(errno));
    g_autoptr(GString) bytes = g_string_new(nullptr);
    Experiment *experiment = nullptr;
    for (size_t wanted = BLOCK_BYTES;; wanted *= 2) {
        size_t have = bytes->len;
        g_string_set_size(bytes, wanted);
        g_string_truncate(bytes, have + fread(bytes->str + have, 1, wanted - have, file));
        if (ferror(file)) {
            (void)failure(error, "cannot read %s: %s", path, g_strerror(errno));
            break;
        }
        bool last = feof(file) || !g_str_has_prefix(bytes->str, FORMAT_MAGIC);
        if (last || run_only)
            experiment =
                parse((uint8_t *)bytes->str, bytes->len, path, run_only, last ? error : nullptr);
        if (last || experiment)
            break;
    }
    fclose(file);
    return experiment;
}

Experiment *experiment_read(const char *path, GError **error) {
    return read_file(path, false, error);
}

bool experiment_peek(const char *path, Run *run, GError **error) {
    g_autoptr(Experiment) experiment = read_file(path, true, error);
    if (experiment)
        *run = experiment->runs.at[1];
    return experiment;
}
