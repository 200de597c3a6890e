#include "collector/source/perf_record.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "common/cursor.h"

enum {
    BUILD_ID_BYTES = 20,
    MISC_FILTERED_OUT = 1 << 15, /* of lost samples: the user's own BPF filter dropped them */
};

/* The fields that say whose record it is: at the start of a sample, and at the end of any other. */
#define IDENTITY_FIELDS                                                            \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

typedef struct {
    const struct perf_event_attr *attr;
    struct perf_event_header header;
    Cursor body;
    uint64_t id;
} Parse;

static bool has(const Parse *parse, uint64_t fields) {
    return parse->attr->sample_type & fields;
}

static uint64_t optional(const Parse *parse, Cursor *cursor, uint64_t field) {
    return has(parse, field) ? cursor_u64(cursor) : 0;
}

static const uint8_t *take_array(Cursor *cursor, uint64_t count, size_t size) {
    return cursor_take(cursor, count > UINT16_MAX ? UINT64_MAX : count * size);
}

static void read_thread(Cursor *cursor, RawRecord *record) {
    record->pid = cursor_u32(cursor);
    record->tid = cursor_u32(cursor);
}

/* Reads the identity fields, and leaves `body` over the rest. */
static void read_identity(Parse *parse, RawRecord *record) {
    bool sample = parse->header.type == PERF_RECORD_SAMPLE;
    Cursor trailer, *cursor = &parse->body;
    if (sample) {
        parse->id = optional(parse, cursor, PERF_SAMPLE_IDENTIFIER);
        record->sample.ip = optional(parse, cursor, PERF_SAMPLE_IP);
    } else if (parse->attr->sample_id_all) {
        size_t size =
            sizeof(uint64_t) * __builtin_popcountll(parse->attr->sample_type & IDENTITY_FIELDS);
        trailer = parse->body;
        parse->body = cursor_split(&trailer, cursor_left(&trailer) - size);
        cursor = &trailer;
    } else {
        return;
    }
    if (has(parse, PERF_SAMPLE_TID))
        read_thread(cursor, record);
    record->time_ns = optional(parse, cursor, PERF_SAMPLE_TIME);
    if (sample)
        record->sample.data_address = optional(parse, cursor, PERF_SAMPLE_ADDR);
    if (has(parse, PERF_SAMPLE_ID))
        parse->id = cursor_u64(cursor);
    optional(parse, cursor, PERF_SAMPLE_STREAM_ID);
    record->cpu = optional(parse, cursor, PERF_SAMPLE_CPU);
    if (!sample && has(parse, PERF_SAMPLE_IDENTIFIER))
        parse->id = cursor_u64(cursor);
}

static Parse begin(const struct perf_event_attr *attr, const void *bytes, size_t size) {
    Parse parse = {.attr = attr, .body = cursor_over(bytes, size)};
    const uint8_t *header = cursor_take(&parse.body, sizeof parse.header);
    if (header)
        memcpy(&parse.header, header, sizeof parse.header);
    return parse;
}

static void skip_counter_values(Cursor *cursor, uint64_t format) {
    uint64_t counters = format & PERF_FORMAT_GROUP ? cursor_u64(cursor) : 1;
    take_array(cursor,
               __builtin_popcountll(
                   format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)),
               sizeof(uint64_t));
    take_array(cursor, counters,
               sizeof(uint64_t) *
                   (1 + __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST))));
}

static void skip_branches(Cursor *cursor, uint64_t type) {
    enum { BRANCH_COUNTERS = 1 << 19 }; /* Linux 6.8 */
    uint64_t count = cursor_u64(cursor);
    if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
        cursor_u64(cursor);
    take_array(cursor, count,
               sizeof(struct perf_branch_entry) + (type & BRANCH_COUNTERS ? sizeof(uint64_t) : 0));
}

static void read_user_state(Parse *parse, Snapshot *user) {
    Cursor *cursor = &parse->body;
    uint64_t abi = optional(parse, cursor, PERF_SAMPLE_REGS_USER),
             mask = parse->attr->sample_regs_user;
    const uint8_t *values =
        abi ? take_array(cursor, __builtin_popcountll(mask), sizeof(uint64_t)) : nullptr;
    if (values && abi == PERF_SAMPLE_REGS_ABI_64)
        user->registers = registers_from_perf(mask, values);
    uint64_t room = optional(parse, cursor, PERF_SAMPLE_STACK_USER);
    if (!room)
        return;
    user->stack = cursor_take(cursor, room);
    uint64_t copied = cursor_u64(cursor);
    user->stack_size = copied < room ? copied : room;
}

static void read_sample(Parse *parse, RawSample *sample) {
    const struct perf_event_attr *attr = parse->attr;
    Cursor *cursor = &parse->body;
    sample->in_kernel =
        (parse->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    sample->exact_ip = parse->header.misc & PERF_RECORD_MISC_EXACT_IP;
    sample->weight = has(parse, PERF_SAMPLE_PERIOD) ? cursor_u64(cursor)
                     : attr->freq                   ? 1
                                                    : attr->sample_period;
    if (has(parse, PERF_SAMPLE_READ))
        skip_counter_values(cursor, attr->read_format);
    sample->chain_length = optional(parse, cursor, PERF_SAMPLE_CALLCHAIN);
    sample->chain = (const void *)take_array(cursor, sample->chain_length, sizeof(uint64_t));
    if (has(parse, PERF_SAMPLE_RAW))
        cursor_take(cursor, cursor_u32(cursor));
    if (has(parse, PERF_SAMPLE_BRANCH_STACK))
        skip_branches(cursor, attr->branch_sample_type);
    read_user_state(parse, &sample->user);
    uint64_t weight = optional(parse, cursor, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT);
    sample->latency = has(parse, PERF_SAMPLE_WEIGHT_STRUCT) ? (uint32_t)weight : weight;
    sample->data_source = optional(parse, cursor, PERF_SAMPLE_DATA_SRC);
}

static void read_file_identity(Parse *parse, RawMap *map) {
    Cursor *cursor = &parse->body;
    if (parse->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        uint8_t size = cursor_u32(cursor);
        map->build_id_size = size < BUILD_ID_BYTES ? size : BUILD_ID_BYTES;
        map->build_id = cursor_take(cursor, BUILD_ID_BYTES);
        return;
    }
    uint32_t major = cursor_u32(cursor), minor = cursor_u32(cursor);
    map->device = makedev(major, minor);
    map->inode = cursor_u64(cursor);
    cursor_u64(cursor); /* the inode's generation */
}

static void read_map(Parse *parse, RawRecord *record) {
    Cursor *cursor = &parse->body;
    RawMap *map = &record->map;
    read_thread(cursor, record);
    map->start = cursor_u64(cursor);
    map->size = cursor_u64(cursor);
    map->offset = cursor_u64(cursor);
    map->executable = !(parse->header.misc & PERF_RECORD_MISC_MMAP_DATA);
    map->in_kernel =
        (parse->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    if (parse->header.type == PERF_RECORD_MMAP2) {
        read_file_identity(parse, map);
        cursor_u32(cursor); /* the protection */
        map->shared = cursor_u32(cursor) & MAP_SHARED;
    }
    map->path = cursor_string(cursor);
}

static void read_task(Cursor *cursor, RawRecord *record) {
    record->pid = cursor_u32(cursor);
    record->parent.pid = cursor_u32(cursor);
    record->tid = cursor_u32(cursor);
    record->parent.tid = cursor_u32(cursor);
    uint64_t time_ns = cursor_u64(cursor);
    if (!record->time_ns)
        record->time_ns = time_ns;
}

bool perf_record_decode(const struct perf_event_attr *attr, const void *bytes, size_t size,
                        RawRecord *record) {
    Parse parse = begin(attr, bytes, size);
    Cursor *body = &parse.body;
    uint32_t type = parse.header.type, misc = parse.header.misc;
    memset(record, 0, sizeof *record);
    read_identity(&parse, record);
    switch (type) {
    case PERF_RECORD_SAMPLE:
        record->kind = RAW_SAMPLE;
        read_sample(&parse, &record->sample);
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        record->kind = RAW_MAP;
        read_map(&parse, record);
        break;
    case PERF_RECORD_COMM:
        record->kind = RAW_NAME;
        read_thread(body, record);
        record->name.text = cursor_string(body);
        record->name.exec = misc & PERF_RECORD_MISC_COMM_EXEC;
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->kind = type == PERF_RECORD_FORK ? RAW_FORK : RAW_EXIT;
        read_task(body, record);
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        record->kind = RAW_SWITCH;
        record->context_switch.out = misc & PERF_RECORD_MISC_SWITCH_OUT;
        record->context_switch.preempted = misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        record->kind = RAW_LOST;
        cursor_take(body, type == PERF_RECORD_LOST ? sizeof parse.id : 0);
        record->lost.count = misc & MISC_FILTERED_OUT ? 0 : cursor_u64(body);
        record->lost.recounted = type == PERF_RECORD_LOST_SAMPLES;
        break;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        record->kind = RAW_THROTTLE;
        record->throttled = type == PERF_RECORD_THROTTLE;
        break;
    default:
        return false;
    }
    return !body->failed;
}

void perf_record_peek(const struct perf_event_attr *attr, const void *bytes, size_t size,
                      uint64_t *time_ns, uint64_t *id) {
    Parse parse = begin(attr, bytes, size);
    RawRecord record;
    record.time_ns = 0;
    read_identity(&parse, &record);
    *time_ns = record.time_ns;
    *id = parse.id;
}
