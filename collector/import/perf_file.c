#include "collector/import/perf_file.h"

#include "collector/source/perf_record.h"

enum {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_RELEASE = 4,
    FEATURE_ISA = 6,
    FEATURE_CPUS = 7,
    FEATURE_ARGUMENTS = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_FOLDER_FORM = 24,
    FEATURE_CLOCK = 29,
};

enum { MAGIC_BYTES = 8, PIPE_HEADER_BYTES = 16, SECTION_BYTES = 16, EVENT_LIMIT = 1 << 16 };

static void event_free(void *event) {
    g_free(((PerfEvent *)event)->name);
    g_free(event);
}

static void set_text(char **text, Cursor bytes) {
    g_free(*text);
    *text = g_strndup((const char *)bytes.at, cursor_left(&bytes));
}

static void read_text(Cursor *cursor, char **text) {
    set_text(text, cursor_split(cursor, cursor_u32(cursor)));
}

/* An offset and a size within `whole`. */
static Cursor read_section(Cursor *cursor, Cursor whole) {
    cursor_take(&whole, cursor_u64(cursor));
    Cursor section = cursor_split(&whole, cursor_u64(cursor));
    section.failed |= whole.failed || cursor->failed;
    return section;
}

/* The attributes of other versions of the kernel are shorter or longer than ours. */
static bool add_event(PerfFile *file, Cursor attr, Cursor ids, GError **error) {
    if (attr.failed || ids.failed || cursor_left(&attr) < PERF_ATTR_SIZE_VER0)
        return failure(error, "it is damaged: the description of an event is cut short");
    if (file->events->len == EVENT_LIMIT)
        return failure(error, "it has more than %d events", EVENT_LIMIT);
    PerfEvent *event = g_new0(PerfEvent, 1);
    memcpy(&event->attr, attr.at, MIN(cursor_left(&attr), sizeof event->attr));
    g_ptr_array_add(file->events, event);
    while (cursor_left(&ids) >= sizeof(uint64_t))
        g_hash_table_insert(file->events_by_id, GSIZE_TO_POINTER(cursor_u64(&ids)), event);
    return true;
}

static void add_build_id(PerfFile *file, FileRecord record) {
    enum { ID_ROOM = 20, HAS_SIZE = 1 << 15 };
    cursor_u32(&record.body); /* which machine, among guests */
    const uint8_t *id = cursor_take(&record.body, ID_ROOM);
    size_t size = (uint8_t)cursor_u32(&record.body);
    const char *path = cursor_string(&record.body);
    if (record.body.failed)
        return;
    /* Older perf pads a shorter one with zeros. */
    if (!(record.header.misc & HAS_SIZE))
        for (size = ID_ROOM; size && !memcmp(id + size - 4, "\0\0\0", 4);)
            size -= 4;
    g_hash_table_insert(file->build_ids, g_strdup(path), g_bytes_new(id, MIN(size, ID_ROOM)));
}

static void read_event_names(PerfFile *file, Cursor *cursor) {
    uint32_t count = cursor_u32(cursor), attr_size = cursor_u32(cursor);
    for (uint32_t i = 0; i < MIN(count, file->events->len) && !cursor->failed; i++) {
        cursor_take(cursor, attr_size);
        uint64_t id_count = cursor_u32(cursor);
        read_text(cursor, &((PerfEvent *)file->events->pdata[i])->name);
        cursor_take(cursor, id_count * sizeof(uint64_t));
    }
}

static void read_arguments(PerfFile *file, Cursor *cursor) {
    g_ptr_array_set_size(file->arguments, 0);
    for (uint32_t count = cursor_u32(cursor); count-- && cursor_left(cursor);) {
        char *argument = nullptr;
        read_text(cursor, &argument);
        g_ptr_array_add(file->arguments, argument ?: g_strdup(""));
    }
}

static void read_feature(PerfFile *file, uint64_t feature, Cursor cursor) {
    FileRecord record;
    switch (feature) {
    case FEATURE_BUILD_IDS:
        while (perf_stream_take(&cursor, &record))
            add_build_id(file, record);
        break;
    case FEATURE_HOST:
        read_text(&cursor, &file->host);
        break;
    case FEATURE_RELEASE:
        read_text(&cursor, &file->release);
        break;
    case FEATURE_ISA:
        read_text(&cursor, &file->isa);
        break;
    case FEATURE_CPUS:
        cursor_u32(&cursor); /* those that are offline too */
        file->cpus = cursor_u32(&cursor);
        break;
    case FEATURE_ARGUMENTS:
        read_arguments(file, &cursor);
        break;
    case FEATURE_EVENT_NAMES:
        read_event_names(file, &cursor);
        break;
    case FEATURE_CLOCK:
        cursor_u64(&cursor); /* a version, and which clock */
        file->unix_offset_ns = cursor_u64(&cursor);
        file->unix_offset_ns -= cursor_u64(&cursor);
        break;
    default:
        break;
    }
}

static bool read_events(PerfFile *file, Cursor table, uint64_t entry_size, Cursor whole,
                        GError **error) {
    if (table.failed || entry_size <= SECTION_BYTES)
        return failure(error, "it is damaged or cut short: its table of events is missing");
    /* Lists of ids that overlap would take quadratic time. */
    for (size_t room = cursor_left(&whole); cursor_left(&table);) {
        Cursor attr = cursor_split(&table, entry_size - SECTION_BYTES);
        Cursor ids = read_section(&table, whole);
        ids.failed |= cursor_left(&ids) > room;
        room -= cursor_left(&ids);
        if (!add_event(file, attr, ids, error))
            return false;
    }
    return true;
}

/* `header` stands after its size. perf writes the size of the data and the features last. */
static bool read_header(PerfFile *file, Cursor header, Cursor whole, GError **error) {
    uint64_t entry_size = cursor_u64(&header);
    Cursor events = read_section(&header, whole), rest = whole;
    cursor_take(&rest, cursor_u64(&header));
    uint64_t data_size = cursor_u64(&header);
    cursor_take(&header, SECTION_BYTES); /* no longer used */
    uint64_t features = cursor_u64(&header);
    if (!read_events(file, events, entry_size, whole, error))
        return false;
    if (features >> FEATURE_FOLDER_FORM & 1)
        return failure(error, "it was recorded with --threads, which keeps the samples in other "
                              "files; record without it");
    file->cut_short = !data_size || data_size > cursor_left(&rest);
    file->data = cursor_split(&rest, file->cut_short ? cursor_left(&rest) : data_size);
    for (unsigned feature = 0; feature < 64; feature++) {
        Cursor section = features >> feature & 1 ? read_section(&rest, whole) : (Cursor){};
        if (cursor_left(&section))
            read_feature(file, feature, section);
    }
    return true;
}

/* perf sees to it that the id has the same place in the records of all events. */
PerfEvent *perf_file_event_of(const PerfFile *file, const FileRecord *record, uint64_t *time_ns) {
    PerfEvent *first = file->events->pdata[0];
    uint64_t id;
    perf_record_peek(&first->attr, record->bytes, record->header.size, time_ns, &id);
    if (file->events->len == 1 || !id)
        return first;
    PerfEvent *event = g_hash_table_lookup(file->events_by_id, GSIZE_TO_POINTER(id));
    if (event && event->attr.sample_type != first->attr.sample_type)
        perf_record_peek(&event->attr, record->bytes, record->header.size, time_ns, &id);
    return event || record->header.type == PERF_RECORD_SAMPLE ? event : first;
}

/* perf asks for the data source of any event whose stacks it copies, so the samples must tell. */
static bool is_memory_access(const struct perf_event_attr *attr, const FileRecord *record) {
    RawRecord raw;
    return (attr->type == PERF_TYPE_RAW || attr->type >= PERF_TYPE_MAX) &&
           attr->sample_type & PERF_SAMPLE_DATA_SRC &&
           perf_record_decode(attr, record->bytes, record->header.size, &raw) &&
           raw.sample.data_source & (PERF_MEM_S(OP, LOAD) | PERF_MEM_S(OP, STORE));
}

static void survey_kernel_record(PerfFile *file, const FileRecord *record) {
    uint64_t time_ns;
    PerfEvent *event = perf_file_event_of(file, record, &time_ns);
    bool sample = record->header.type == PERF_RECORD_SAMPLE;
    if (event && sample) {
        event->samples++;
        event->accesses_memory = event->accesses_memory || is_memory_access(&event->attr, record);
    }
    /* What perf makes up about tasks that were already running has no time of its own. */
    if (!event || !time_ns || time_ns == UINT64_MAX ||
        !(sample || record->header.type == PERF_RECORD_SWITCH ||
          record->header.type == PERF_RECORD_EXIT ||
          (record->header.type == PERF_RECORD_COMM &&
           record->header.misc & PERF_RECORD_MISC_COMM_EXEC)))
        return;
    file->first_ns = file->first_ns ? MIN(file->first_ns, time_ns) : time_ns;
    file->last_ns = MAX(file->last_ns, time_ns);
}

static void update_event(PerfFile *file, Cursor body) {
    enum { UPDATE_NAME = 2 };
    uint64_t kind = cursor_u64(&body);
    PerfEvent *event = g_hash_table_lookup(file->events_by_id, GSIZE_TO_POINTER(cursor_u64(&body)));
    if (event && kind == UPDATE_NAME)
        set_text(&event->name, body);
}

static bool survey(void *context, const FileRecord *record, GError **error) {
    PerfFile *file = context;
    Cursor body = record->body;
    uint32_t type = record->header.type;
    if (type == PERF_FILE_ATTR) {
        uint32_t attr_size = cursor_u64(&body) >> 32;
        body = record->body;
        Cursor attr = cursor_split(&body, attr_size ?: PERF_ATTR_SIZE_VER0);
        return add_event(file, attr, body, error);
    }
    if (type == PERF_FILE_FEATURE) {
        uint64_t feature = cursor_u64(&body);
        read_feature(file, feature, body);
    } else if (type == PERF_FILE_BUILD_ID) {
        add_build_id(file, *record);
    } else if (type == PERF_FILE_EVENT_UPDATE) {
        update_event(file, body);
    } else if (type < PERF_FILE_FIRST_TYPE && file->events->len) {
        survey_kernel_record(file, record);
    }
    return true;
}

static bool read_file(PerfFile *file, Cursor whole, GError **error) {
    Cursor header = whole;
    const uint8_t *magic = cursor_take(&header, MAGIC_BYTES);
    if (magic && !memcmp(magic, "2ELIFREP", MAGIC_BYTES))
        return failure(error, "it comes from a big-endian machine, which ptu does not support");
    if (!magic || memcmp(magic, "PERFILE2", MAGIC_BYTES) != 0)
        return failure(error, "it is not a file of `perf record`");
    if (cursor_u64(&header) == PIPE_HEADER_BYTES)
        file->data = header;
    else if (!read_header(file, header, whole, error))
        return false;
    Cursor data = file->data;
    if (!perf_stream_walk(&data, survey, file, error))
        return false;
    file->cut_short |= data.failed;
    return file->events->len || failure(error, "it describes no event");
}

PerfFile *perf_file_new(const uint8_t *bytes, size_t size, GError **error) {
    g_autoptr(PerfFile) file = g_new0(PerfFile, 1);
    file->events = g_ptr_array_new_with_free_func(event_free);
    file->events_by_id = g_hash_table_new(nullptr, nullptr);
    file->build_ids =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    file->arguments = g_ptr_array_new_with_free_func(g_free);
    return read_file(file, cursor_over(bytes, size), error) ? g_steal_pointer(&file) : nullptr;
}

void perf_file_free(PerfFile *file) {
    if (!file)
        return;
    g_ptr_array_unref(file->events);
    g_hash_table_unref(file->events_by_id);
    g_hash_table_unref(file->build_ids);
    g_ptr_array_unref(file->arguments);
    g_free(file->host);
    g_free(file->release);
    g_free(file->isa);
    g_free(file);
}
