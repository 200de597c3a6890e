#include "collector/import/import.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <sys/utsname.h>

#include "collector/import/description.h"
#include "collector/import/rounds.h"
#include "collector/source/perf_record.h"
#include "common/progress.h"

enum { SAMPLES_PER_WRITE = 1 << 17 };

typedef struct {
    PerfFile *file;
    Recorder *recorder;
    Rounds *rounds;
    ImportWriter *write;
    void *context;
    Cursor data;
    bool foreign_isa;
    uint64_t now_ns, unreadable;
    Progress progress;
} Import;

/* A pipe lists no build-ids, but a recording of this very kernel had this vDSO. */
static void add_own_vdso(PerfFile *file) {
    struct utsname system;
    if (g_hash_table_contains(file->build_ids, "[vdso]") || uname(&system) ||
        g_strcmp0(file->host, system.nodename) || g_strcmp0(file->release, system.release))
        return;
    g_autoptr(Image) vdso = image_open_vdso();
    const void *id;
    ssize_t size = vdso ? dwelf_elf_gnu_build_id(vdso->elf, &id) : 0;
    if (size > 0)
        g_hash_table_insert(file->build_ids, g_strdup("[vdso]"), g_bytes_new(id, size));
}

static void complete_map(const PerfFile *file, RawMap *map) {
    const char *path = g_str_has_prefix(map->path, KERNEL_PATH) ? KERNEL_PATH : map->path;
    GBytes *id = map->build_id_size ? nullptr : g_hash_table_lookup(file->build_ids, path);
    if (id)
        map->build_id = g_bytes_get_data(id, &map->build_id_size);
}

static void handle(void *context, const TimedRecord *timed) {
    Import *import = context;
    RawRecord record;
    if (!perf_record_decode(&timed->event->attr, timed->bytes, timed->size, &record)) {
        import->unreadable +=
            ((struct perf_event_header *)timed->bytes)->type == PERF_RECORD_SAMPLE;
        return;
    }
    import->now_ns = record.time_ns = CLAMP(timed->time_ns, import->now_ns, import->file->last_ns);
    if (record.kind == RAW_MAP)
        complete_map(import->file, &record.map);
    if (record.kind == RAW_SAMPLE) {
        record.sample.event = timed->event->event;
        if (import->foreign_isa)
            record.sample.user = (Snapshot){};
    }
    recorder_add(import->recorder, &record);
}

static bool write_new(Import *import, GError **error) {
    return !import->write || import->write(import->context, import->recorder->experiment, error);
}

static bool visit(void *context, const FileRecord *record, GError **error) {
    Import *import = context;
    uint64_t time_ns, size = cursor_left(&import->file->data);
    if (record->header.type == PERF_FILE_FINISHED_ROUND) {
        rounds_end(import->rounds, false);
    } else if (record->header.type < PERF_FILE_FIRST_TYPE) {
        const PerfEvent *event = perf_file_event_of(import->file, record, &time_ns);
        if (event && (event->event || record->header.type != PERF_RECORD_SAMPLE))
            rounds_add(import->rounds, record, event, time_ns == UINT64_MAX ? 0 : time_ns);
        else
            import->unreadable++;
    }
    progress_update(&import->progress, "importing", size - cursor_left(&import->data), size);
    if (!import->write || import->recorder->experiment->samples.count < SAMPLES_PER_WRITE)
        return true;
    recorder_flush(import->recorder, import->now_ns, false);
    return write_new(import, error);
}

static bool replay(Import *import, GError **error) {
    g_autoptr(Rounds) rounds = import->rounds = rounds_new(handle, import);
    bool walked = perf_stream_walk(&import->data, visit, import, error);
    if (walked)
        rounds_end(rounds, true);
    progress_clear(&import->progress);
    if (!walked)
        return false;
    if (import->unreadable)
        experiment_note(import->recorder->experiment,
                        "%" PRIu64 " samples of the perf.data file were malformed and left out.",
                        import->unreadable);
    recorder_flush(import->recorder, import->file->last_ns, true);
    recorder_finish(import->recorder);
    return write_new(import, error);
}

Recorder *import_perf_data(const PerfData *data, ImportWriter *write, void *context,
                           GError **error) {
    static const CollectOptions no_options;
    g_autoptr(PerfFile) file = perf_file_new(data->bytes, data->size, error);
    if (!file) {
        g_prefix_error(error, "cannot import %s: ", data->name);
        return nullptr;
    }
    add_own_vdso(file);
    g_autoptr(Recorder) recorder = recorder_new(&no_options, false, file->first_ns);
    describe_recording(recorder, file, data->modified_unix_ns);
    Import import = {.file = file,
                     .recorder = recorder,
                     .write = write,
                     .context = context,
                     .data = file->data,
                     .foreign_isa = file->isa && !g_str_equal(file->isa, ISA_NAME),
                     .now_ns = file->first_ns};
    return recorder_prepare(recorder, nullptr, error) && write_new(&import, error) &&
                   replay(&import, error)
               ? g_steal_pointer(&recorder)
               : nullptr;
}
