/* The source for machines that refuse perf_event: it reads what the agent's CPU timers send. */
#include <unistd.h>

#include "collector/agent/timer_area.h"
#include "collector/preload/preload.h"
#include "collector/source/source.h"
#include "collector/source/timer_maps.h"
#include "common/clock.h"
#include "common/error.h"

constexpr uint64_t SWEEP_PERIOD_NS = 100 * MILLISECOND_NS;
enum { MOST_UNFOLLOWED_NOTES = 3 };

typedef struct {
    Source source;
    Recorder *recorder;
    TimerArea *area;
    Inbox *inbox;
    Id event;
    GHashTable *processes;  /* TimerMaps, by pid */
    GHashTable *unfollowed; /* paths that have their Note */
    uint64_t last_ns;       /* of the latest record */
    uint64_t swept_ns;
    uint64_t loading_ns; /* CPU time of processes before their agent started */
    bool noted_untimed;
} TimerSource;

/* A message can be finished after a later one has been handed over. */
static RawRecord record_at(TimerSource *timer, RawKind kind, const Message *message) {
    timer->last_ns = MAX(timer->last_ns, message->time_ns);
    return (RawRecord){
        .kind = kind, .time_ns = timer->last_ns, .pid = message->pid, .tid = message->tid};
}

static TimerMaps *maps_of(TimerSource *timer, pid_t pid) {
    TimerMaps *maps = g_hash_table_lookup(timer->processes, GINT_TO_POINTER(pid));
    if (!maps) {
        maps = g_new0(TimerMaps, 1);
        g_hash_table_insert(timer->processes, GINT_TO_POINTER(pid), maps);
    }
    return maps;
}

static void add_task(TimerSource *timer, const Letter *letter) {
    const TaskMessage *message = letter->whole;
    TimerMessageKind kind = letter->header.kind;
    bool known = g_hash_table_contains(timer->processes, GINT_TO_POINTER(letter->header.pid));
    TimerMaps *maps = maps_of(timer, letter->header.pid);
    /* A process that was spawned, rather than forked, is first heard of after its exec. */
    if (kind == TIMER_FORK || (kind == TIMER_EXEC && !known)) {
        RawRecord fork = record_at(timer, RAW_FORK, &letter->header);
        fork.parent.pid = message->parent_pid;
        fork.parent.tid = message->parent_tid;
        recorder_add(timer->recorder, &fork);
        timer->loading_ns += timer->area->paused ? 0 : message->cpu_ns;
    }
    if (kind == TIMER_EXEC)
        *maps = (TimerMaps){};
    g_autofree char *name = g_strndup(message->name, sizeof message->name);
    RawRecord naming = record_at(timer, RAW_NAME, &letter->header);
    naming.name.text = name;
    naming.name.exec = kind == TIMER_EXEC;
    recorder_add(timer->recorder, &naming);
}

static void add_sample(TimerSource *timer, const Letter *letter) {
    const SampleMessage *message = letter->whole;
    TimerMaps *maps = g_hash_table_lookup(timer->processes, GINT_TO_POINTER(letter->header.pid));
    if (!maps || letter->header.size < sizeof *message)
        return;
    RawRecord record = record_at(timer, RAW_SAMPLE, &letter->header);
    record.cpu = message->cpu;
    record.sample = (RawSample){
        .event = timer->event,
        .weight = message->weight_ns,
        .ip = message->registers.value[REGISTER_PC],
        .user = {message->registers, message->stack, letter->header.size - sizeof *message},
    };
    timer_maps_update(maps, timer->recorder, timer->inbox, &record);
    recorder_add(timer->recorder, &record);
}

static void end_threads(TimerSource *timer, pid_t pid, uint64_t time_ns) {
    Tasks *tasks = timer->recorder->tasks;
    RawRecord exit = record_at(timer, RAW_EXIT, &(Message){.time_ns = time_ns, .pid = pid});
    for (LiveThread *leader; (leader = tasks_find(tasks, pid));) {
        exit.tid = (tasks_find_sibling(tasks, leader) ?: leader)->tid;
        recorder_add(timer->recorder, &exit);
    }
}

static void note_unfollowed(TimerSource *timer, const Letter *letter) {
    if (g_hash_table_size(timer->unfollowed) == MOST_UNFOLLOWED_NOTES)
        return;
    char *path = timer_message_text(letter);
    if (g_hash_table_add(timer->unfollowed, path))
        experiment_note(
            timer->recorder->experiment,
            "The program %s was not sampled: CPU timers cannot enter one that is static, "
            "setuid or built for another system.",
            path);
}

static void add_letter(TimerSource *timer, const Letter *letter) {
    const Message *header = &letter->header;
    switch ((TimerMessageKind)header->kind) {
    case TIMER_EXEC:
    case TIMER_FORK:
    case TIMER_NAME:
        add_task(timer, letter);
        break;
    case TIMER_THREAD_END:
        /* The main thread stays until its process ends, as it does for the kernel. */
        if (header->tid != header->pid) {
            RawRecord exit = record_at(timer, RAW_EXIT, header);
            recorder_add(timer->recorder, &exit);
        }
        break;
    case TIMER_PROCESS_END:
        end_threads(timer, header->pid, header->time_ns);
        g_hash_table_remove(timer->processes, GINT_TO_POINTER(header->pid));
        break;
    case TIMER_SAMPLE:
        add_sample(timer, letter);
        break;
    case TIMER_MAPS:
        maps_of(timer, header->pid)->size_pages = 0;
        timer_maps_add(timer->recorder, letter, record_at(timer, RAW_MAP, header).time_ns);
        break;
    case TIMER_UNFOLLOWED:
        note_unfollowed(timer, letter);
        break;
    }
}

/* Finds the processes that were killed, or that ended in a program without the agent. Each is ended
 * at the sweep after the one that missed it, when its last messages have been read. */
static void sweep(TimerSource *timer, uint64_t now_ns) {
    GHashTableIter processes;
    g_hash_table_iter_init(&processes, timer->processes);
    for (void *key, *value; g_hash_table_iter_next(&processes, &key, &value);) {
        TimerMaps *maps = value;
        if (maps->missed_ns) {
            end_threads(timer, GPOINTER_TO_INT(key), maps->missed_ns);
            g_hash_table_iter_remove(&processes);
        } else if (getpgid(GPOINTER_TO_INT(key)) < 0) {
            maps->missed_ns = now_ns;
        }
    }
    timer->swept_ns = now_ns;
}

static void drain(Source *source, uint64_t until_ns) {
    TimerSource *timer = (TimerSource *)source;
    inbox_collect(timer->inbox);
    for (Letter letter; inbox_take(timer->inbox, until_ns, &letter);) {
        add_letter(timer, &letter);
        inbox_release(timer->inbox, &letter);
    }
    RawRecord lost = {.kind = RAW_LOST,
                      .time_ns = timer->last_ns,
                      .lost.count = atomic_exchange(&timer->area->lost_samples, 0)};
    if (lost.lost.count)
        recorder_add(timer->recorder, &lost);
    uint64_t now_ns = MIN(until_ns, clock_now_ns());
    if (now_ns > timer->swept_ns + SWEEP_PERIOD_NS)
        sweep(timer, now_ns);
}

/* The agent starts the timers. */
static bool start(Source *, pid_t, GError **) {
    return true;
}

static void set_paused(Source *source, bool paused) {
    ((TimerSource *)source)->area->paused = paused;
}

static void account(Source *source) {
    TimerSource *timer = (TimerSource *)source;
    recorder_run(timer->recorder)->cpu_ns = timer->area->cpu_ns + timer->loading_ns;
    if (timer->area->untimed_threads && !timer->noted_untimed) {
        timer->noted_untimed = true;
        experiment_note(timer->recorder->experiment,
                        "Some threads were not sampled, as they got no timer: raise `ulimit -i`.");
    }
}

static void timer_free(Source *source) {
    TimerSource *timer = (TimerSource *)source;
    /* Processes that outlive the recording stop copying their stacks. */
    timer->area->paused = true;
    g_hash_table_unref(timer->processes);
    g_hash_table_unref(timer->unfollowed);
    inbox_free(timer->inbox);
    preload_unshare(timer->area);
    g_free(timer);
}

/* The kernel looks at CPU timers once a tick, which is the resolution of its coarse clock. */
static void set_frequency(Recorder *recorder, TimerArea *area) {
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    unsigned asked_hz = recorder->options->frequency_hz,
             wanted_hz = asked_hz ?: DEFAULT_FREQUENCY_HZ;
    unsigned tick_hz = (SECOND_NS + tick.tv_nsec / 2) / tick.tv_nsec;
    area->period_ns = SECOND_NS / MIN(wanted_hz, 4 * tick_hz);
    recorder_run(recorder)->frequency_hz = MIN(wanted_hz, tick_hz);
    if (asked_hz > tick_hz)
        experiment_note(recorder->experiment,
                        "CPU timers fire at most %u times a second here, so -F %u was not reached.",
                        tick_hz, asked_hz);
}

Source *timer_source_new(Recorder *recorder, Launch *launch, GError **error) {
    const char *obstacle = preload_obstacle(launch);
    if (obstacle)
        return null_failure(error,
                            "without perf_event, CPU timers cannot sample %s, which %s; `ptu "
                            "doctor` says how to allow perf_event",
                            launch->path, obstacle);
    /* Room for some tenths of a second, as the collector may stall on a large new binary. */
    uint64_t cpus = g_get_num_processors();
    const TrayShape shapes[TRAY_COUNT] = {{64, 32768},
                                          {SHORT_MESSAGE_BYTES, 1024 + 128 * cpus},
                                          {LONG_MESSAGE_BYTES, MIN(128 + 64 * cpus, 2048)}};
    TimerArea *area =
        preload_share(launch, AREA_TIMER, sizeof *area + inbox_room_bytes(shapes), error);
    if (!area)
        return nullptr;
    Experiment *experiment = recorder->experiment;
    Run *run = recorder_run(recorder);
    set_frequency(recorder, area);
    run->source = experiment_add_string(experiment, "cpu-timer");
    run->measured |= MEASURED_STACKS | MEASURED_CPU_TIME | MEASURED_CPU_NUMBERS;
    Event event = {.name = experiment_add_string(experiment, "task-clock"), .type = EVENT_TIME};
    TimerSource *timer = g_new(TimerSource, 1);
    *timer = (TimerSource){
        .source = {start, drain, set_paused, account, timer_free, .wake_fd = -1},
        .recorder = recorder,
        .area = area,
        .inbox = inbox_new(&area->mailbox, shapes),
        .event = experiment_add_event(experiment, event),
        .processes = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
        .unfollowed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
    };
    return &timer->source;
}
