/* Changes an experiment file beneath its checksums and compression: the values of its records,
 * which the analyzer must survive, or the bytes of a chunk, which the reader must. */
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "common/cursor.h"
#include "common/experiment/file.h"
#include "common/experiment/format.h"
#include "common/experiment/store.h"
#include "tests/fuzz/fuzz.h"

enum { GROWTH_BYTES = 64, PAYLOAD_LIMIT = 1 << 20 };

static uint32_t below(GRand *random, uint32_t count) {
    return g_rand_int(random) % count;
}

static uint64_t new_number(GRand *random, uint64_t old, uint64_t neighbour) {
    uint64_t bit = UINT64_C(1) << below(random, 64), small = below(random, 5);
    uint64_t top = UINT64_C(1) << ((8 << below(random, 4)) - 1);
    const uint64_t choices[] = {
        0,
        small,
        -small,
        bit,
        bit - 1,
        top - small,
        old + small,
        old - small,
        old ^ bit,
        old << small,
        neighbour,
        old + 64 * small,
        below(random, 4096),
        below(random, 100000000),
    };
    return choices[below(random, G_N_ELEMENTS(choices))];
}

/* Links and choices stay valid, so that the file still opens. */
static uint64_t new_value(Experiment *experiment, GRand *random, RecordKind kind, Id id,
                          const Field *field) {
    if (field->type == FIELD_LINK) {
        uint32_t end = field->target == kind ? id : experiment->kinds[field->target].count;
        return end > 1 && (field->required || below(random, 4)) ? 1 + below(random, end - 1) : 0;
    }
    Id other = below(random, experiment->kinds[kind].count);
    uint64_t value = new_number(random, field_get(field, experiment_record(experiment, kind, id)),
                                field_get(field, experiment_record(experiment, kind, other)));
    return field->limit ? value % field->limit : value;
}

static void add_record(Experiment *experiment, GRand *random, RecordKind kind) {
    const Schema *schema = schema_of(kind);
    for (const Field *field = schema->fields; field < schema->fields + schema->field_count; field++)
        if (field->required && experiment->kinds[field->target].count == 1)
            add_record(experiment, random, field->target);
    Id id = experiment->kinds[kind].count, model = below(random, id);
    void *record = experiment_grow(experiment, kind, 1);
    memcpy(record, experiment_record(experiment, kind, model), schema->record_size);
    for (const Field *field = schema->fields; field < schema->fields + schema->field_count; field++)
        if (!model || !below(random, 3))
            field_set(field, record, new_value(experiment, random, kind, id, field));
}

static void change_string(Experiment *experiment, GRand *random) {
    Id id = below(random, experiment->strings.count);
    String old = experiment->strings.at[id];
    g_autofree uint8_t *bytes = g_malloc0(old.size + GROWTH_BYTES);
    memcpy(bytes, old.bytes, old.size);
    size_t size = LLVMFuzzerMutate(bytes, old.size, old.size + GROWTH_BYTES);
    Id added = experiment_append_string(experiment, bytes, size);
    if (id) {
        experiment->strings.at[id] = experiment->strings.at[added];
        experiment->strings.count--;
    }
}

/* One field of one record, or of a run of them. */
static void change_field(Experiment *experiment, GRand *random, RecordKind kind) {
    const Schema *schema = schema_of(kind);
    const Field *field = &schema->fields[below(random, schema->field_count)];
    uint32_t count = experiment->kinds[kind].count;
    Id first = 1 + below(random, count - 1);
    Id end = below(random, 2) ? first + 1 : count;
    if (!below(random, 4))
        first = 1;
    uint64_t value = new_value(experiment, random, kind, first, field);
    bool alike = below(random, 2);
    for (Id id = first; id < end; id++)
        field_set(field, experiment_record(experiment, kind, id),
                  alike ? value : new_value(experiment, random, kind, id, field));
}

static void change_records(Experiment *experiment, GRand *random) {
    for (unsigned changes = 1 + below(random, 2 << below(random, 5)); changes--;) {
        RecordKind kind = below(random, KIND_COUNT);
        if (!below(random, 6))
            kind = below(random, 2) ? KIND_String : KIND_Sample;
        if (kind == KIND_String)
            change_string(experiment, random);
        else if (experiment->kinds[kind].count > 1 && (kind == KIND_Run || below(random, 4)))
            change_field(experiment, random, kind);
        else
            add_record(experiment, random, kind);
    }
}

/* For a start without seeds: a few records of every kind. */
static Experiment *invent_experiment(GRand *random) {
    static const char *const texts[] = {
        "main", "/lib/libgomp.so.1", "GOMP_parallel", "std::f<int>(int)", "x86_64", "\x1b[2J=\"<"};
    Experiment *experiment = experiment_new();
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        experiment_add_string(experiment, texts[i]);
    experiment_add_run(experiment,
                       (Run){.wall_ns = 100000000, .cpus = 2, .measured = -1, .named = true});
    for (RecordKind kind = KIND_Run + 1; kind < KIND_COUNT; kind++)
        for (unsigned count = 2 + below(random, kind == KIND_Sample ? 60 : 8); count--;)
            add_record(experiment, random, kind);
    return experiment;
}

/* 0 if it does not fit. */
static size_t write_experiment(Experiment *experiment, uint8_t *bytes, size_t room) {
    int file = memfd_create("experiment", 0);
    g_autoptr(ExperimentWriter) writer = experiment_writer_new(experiment, file, "");
    experiment_writer_flush(writer, nullptr);
    return (size_t)lseek(file, 0, SEEK_CUR) <= room ? pread(file, bytes, room, 0) : 0;
}

/* Of a file that opens. 0 if the result does not fit. */
static size_t change_chunk(GRand *random, uint8_t *bytes, size_t size, size_t room) {
    Cursor cursor = cursor_over(bytes, size);
    cursor_take(&cursor, MAGIC_BYTES + sizeof(uint32_t));
    size_t start = 0;
    ChunkHeader header;
    for (unsigned seen = 1; cursor_left(&cursor) >= sizeof header; seen++) {
        size_t at = cursor.at - bytes;
        memcpy(&header, cursor_take(&cursor, sizeof header), sizeof header);
        if (cursor_take(&cursor, header.size) && !below(random, seen))
            start = at;
    }
    memcpy(&header, bytes + start, sizeof header);
    uint8_t *frame = bytes + start + sizeof header;
    size_t rest = bytes + size - (frame + header.size);
    g_autofree uint8_t *payload = g_malloc(PAYLOAD_LIMIT + GROWTH_BYTES);
    size_t payload_size = ZSTD_decompress(payload, PAYLOAD_LIMIT, frame, header.size);
    if (ZSTD_isError(payload_size))
        return 0;
    payload_size = LLVMFuzzerMutate(payload, payload_size, payload_size + GROWTH_BYTES);
    size_t bound = ZSTD_compressBound(payload_size);
    if (size + bound > room)
        return 0;
    memmove(frame + bound, frame + header.size, rest);
    header.size = ZSTD_compress(frame, bound, payload, payload_size, 1);
    memmove(frame + header.size, frame + bound, rest);
    if (!below(random, 8))
        memcpy(header.tag, schema_of(below(random, KIND_COUNT))->tag, sizeof header.tag);
    header.payload_checksum = checksum(frame, header.size);
    header.header_checksum = chunk_header_checksum(&header);
    memcpy(bytes + start, &header, sizeof header);
    return frame + header.size + rest - bytes;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(Experiment) experiment = experiment_parse(bytes, size, "", nullptr);
    size_t changed = 0;
    if (!experiment) {
        experiment = invent_experiment(random);
        changed = write_experiment(experiment, bytes, room);
    } else if (below(random, 3)) {
        change_records(experiment, random);
        changed = write_experiment(experiment, bytes, room);
    } else if (below(random, 4)) {
        changed = change_chunk(random, bytes, size, room);
    }
    return changed ? changed : LLVMFuzzerMutate(bytes, size, room);
}
