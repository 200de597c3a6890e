#include "collector/recorder.h"

#include "collector/observer.h"
#include "common/clock.h"

/* Watchpoints come last: they are best armed just before the collector gives up its CPU. */
static const Observer *const observer_types[] = {
    &access_observer, &heap_observer, &stride_observer,
    &wait_observer,   &call_observer, &watch_observer,
};

/* The kernel lifts throttling at its next tick, but says so only when the thread next runs. */
constexpr uint64_t LONGEST_THROTTLE_NS = 10 * MILLISECOND_NS;

typedef struct {
    const Observer *type;
    void *state;
} ActiveObserver;

struct RecorderState {
    ActiveObserver observers[G_N_ELEMENTS(observer_types)];
    unsigned observer_count;
    AddressSpace *kernel;
    GStringChunk *paths;
    GArray *stack_samples;      /* a uint64_t for each Stack */
    GHashTable *throttle_start; /* the time, by CPU */
    uint64_t lost[2];           /* by whether they were recounted */
};

/* Calls `step` of each observer that has it, with its state and the other arguments. */
#define NOTIFY(recorder, step, ...)                                                   \
    for (unsigned index_ = 0; index_ < (recorder)->state->observer_count; index_++) { \
        const ActiveObserver *observer = &(recorder)->state->observers[index_];       \
        if (observer->type->step)                                                     \
            observer->type->step(observer->state __VA_OPT__(, ) __VA_ARGS__);         \
    }

Recorder *recorder_new(const CollectOptions *options, bool live, uint64_t start_ns) {
    Experiment *experiment = experiment_new();
    experiment_add_run(experiment, (Run){.rank = NO_RANK, .exit_status = NO_EXIT_STATUS});
    struct RecorderState *state = g_new0(struct RecorderState, 1);
    state->kernel = address_space_new();
    state->paths = g_string_chunk_new(PAGE_BYTES);
    state->stack_samples = g_array_new(false, true, sizeof(uint64_t));
    state->throttle_start = g_hash_table_new(nullptr, nullptr);
    Recorder *recorder = g_new(Recorder, 1);
    *recorder = (Recorder){
        .options = options,
        .experiment = experiment,
        .tasks = tasks_new(experiment),
        .binaries = binaries_new(experiment),
        .unwinder = unwinder_new(experiment, live),
        .graphs = graphs_new(),
        .live = live,
        .start_ns = start_ns,
        .state = state,
    };
    return recorder;
}

void recorder_free(Recorder *recorder) {
    if (!recorder)
        return;
    NOTIFY(recorder, free);
    unwinder_free(recorder->unwinder);
    graphs_free(recorder->graphs);
    tasks_free(recorder->tasks);
    binaries_free(recorder->binaries);
    experiment_free(recorder->experiment);
    address_space_free(recorder->state->kernel);
    g_string_chunk_free(recorder->state->paths);
    g_array_unref(recorder->state->stack_samples);
    g_hash_table_unref(recorder->state->throttle_start);
    g_free(recorder->state);
    g_free(recorder);
}

bool recorder_prepare(Recorder *recorder, Launch *launch, GError **error) {
    for (unsigned i = 0; i < G_N_ELEMENTS(observer_types); i++) {
        GError *refusal = nullptr;
        ActiveObserver observer = {observer_types[i],
                                   observer_types[i]->create(recorder, launch, &refusal)};
        if (refusal) {
            g_propagate_error(error, refusal);
            return false;
        }
        if (observer.state)
            recorder->state->observers[recorder->state->observer_count++] = observer;
    }
    return true;
}

void recorder_start(Recorder *recorder, pid_t pid) {
    NOTIFY(recorder, start, pid);
}

static void add_mapping(Recorder *recorder, AddressSpace *space, const RawRecord *record) {
    const RawMap *map = &record->map;
    Mapping mapping = {
        .start = map->start,
        .end = map->size > UINT64_MAX - map->start ? UINT64_MAX : map->start + map->size,
        .offset = map->offset,
        .path = g_string_chunk_insert_const(recorder->state->paths, map->path),
        .executable = map->executable,
        .shared = map->shared,
        .device = map->device,
        .inode = map->inode,
        .time_ns = recorder_time(recorder, record->time_ns),
    };
    if (map->executable)
        binaries_resolve(recorder->binaries, record->pid, recorder->live, map, &mapping);
    address_space_map(space, &mapping);
}

static void add_sample(Recorder *recorder, LiveThread *thread, const RawRecord *record) {
    const RawSample *raw = &record->sample;
    Sample sample = {
        .time_ns = recorder_time(recorder, record->time_ns),
        .weight = raw->weight,
        .thread = thread->id,
        .event = raw->event,
        .cpu = record->cpu,
        .flags = raw->in_kernel ? SAMPLE_KERNEL : 0,
    };
    uint64_t leaf = raw->in_kernel ? raw->user.registers.value[REGISTER_PC] : raw->ip;
    for (unsigned i = 0; i < recorder->state->observer_count; i++) {
        const ActiveObserver *observer = &recorder->state->observers[i];
        if (observer->type->sample &&
            !observer->type->sample(observer->state, thread, record, &sample, &leaf))
            return;
    }
    thread->process->sampled = true;
    recorder->sample_count++;
    unwinder_add_sample(recorder->unwinder, thread, recorder->state->kernel, record, leaf, sample);
}

static void add_throttle(Recorder *recorder, const RawRecord *record) {
    GHashTable *starts = recorder->state->throttle_start;
    void *cpu = GUINT_TO_POINTER(record->cpu), *start_ns;
    if (g_hash_table_steal_extended(starts, cpu, nullptr, &start_ns))
        recorder_run(recorder)->throttled_ns +=
            MIN(record->time_ns - (uint64_t)start_ns, LONGEST_THROTTLE_NS);
    if (record->throttled)
        g_hash_table_insert(starts, cpu, (void *)record->time_ns);
}

static void add_loss(Recorder *recorder, const RawRecord *record) {
    uint64_t *lost = recorder->state->lost;
    lost[record->lost.recounted] += record->lost.count;
    recorder_run(recorder)->lost_samples = MAX(lost[false], lost[true]);
}

static void end_thread(Recorder *recorder, LiveThread *thread, uint64_t time_ns) {
    RawRecord exit = {
        .kind = RAW_EXIT, .time_ns = time_ns, .pid = thread->process->pid, .tid = thread->tid};
    NOTIFY(recorder, record, thread, &exit);
    unwinder_forget(recorder->unwinder, thread);
    tasks_end(recorder->tasks, thread, recorder_time(recorder, time_ns));
}

/* An exec leaves one thread, whatever records the others left. */
static void prepare_exec(Recorder *recorder, const RawRecord *record) {
    RawRecord arrival = {.kind = RAW_SWITCH, .pid = record->pid, .tid = record->tid};
    LiveThread *thread =
        tasks_follow(recorder->tasks, &arrival, recorder_time(recorder, record->time_ns));
    for (LiveThread *other; (other = tasks_find_sibling(recorder->tasks, thread));)
        end_thread(recorder, other, record->time_ns);
    unwinder_forget(recorder->unwinder, thread);
}

static void add_thread_record(Recorder *recorder, const RawRecord *record) {
    LiveThread *known = tasks_find(recorder->tasks, record->tid);
    /* A tid that turns up in another process was reused, and its exit was lost. */
    if (known && (record->kind == RAW_EXIT || known->process->pid != record->pid))
        end_thread(recorder, known, record->time_ns);
    if (record->kind == RAW_EXIT)
        return;
    if (raw_is_exec(record))
        prepare_exec(recorder, record);
    LiveThread *thread =
        tasks_follow(recorder->tasks, record, recorder_time(recorder, record->time_ns));
    if (record->kind == RAW_SAMPLE) {
        add_sample(recorder, thread, record);
        return;
    }
    if (record->kind == RAW_MAP)
        add_mapping(recorder, thread->process->space, record);
    NOTIFY(recorder, record, thread, record);
}

void recorder_add(Recorder *recorder, const RawRecord *record) {
    if (record->kind == RAW_LOST)
        add_loss(recorder, record);
    else if (record->kind == RAW_THROTTLE)
        add_throttle(recorder, record);
    else if (record->kind == RAW_MAP && record->map.in_kernel)
        add_mapping(recorder, recorder->state->kernel, record);
    else
        add_thread_record(recorder, record);
}

void recorder_handle(void *recorder, const RawRecord *record) {
    recorder_add(recorder, record);
}

uint64_t recorder_tick(Recorder *recorder, uint64_t now_ns) {
    uint64_t next_ns = unwinder_tick(recorder->unwinder, now_ns);
    for (unsigned i = 0; i < recorder->state->observer_count; i++) {
        const ActiveObserver *observer = &recorder->state->observers[i];
        uint64_t wanted_ns =
            observer->type->tick ? observer->type->tick(observer->state, now_ns) : NEVER_NS;
        next_ns = MIN(next_ns, wanted_ns);
    }
    return next_ns;
}

void recorder_flush(Recorder *recorder, uint64_t now_ns, bool last) {
    NOTIFY(recorder, flush, now_ns, last);
    unwinder_flush(recorder->unwinder, now_ns, last);
    recorder_run(recorder)->wall_ns = recorder_time(recorder, now_ns);
    GArray *counts =
        g_array_set_size(recorder->state->stack_samples, recorder->experiment->stacks.count);
    FOR_EACH_RECORD (sample, recorder->experiment->samples)
        g_array_index(counts, uint64_t, sample->stack)++;
    FOR_EACH_RECORD (wait, recorder->experiment->waits)
        g_array_index(counts, uint64_t, wait->stack)++;
}

void recorder_finish(Recorder *recorder) {
    binaries_name_all(recorder->binaries,
                      &g_array_index(recorder->state->stack_samples, uint64_t, 0));
}
