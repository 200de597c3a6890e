#include "collector/access/window.h"

#include "collector/access/finder.h"
#include "collector/access/objects.h"
#include "collector/unwind/locate.h"
#include "common/clock.h"

/* The hits of one watchpoint must outlast the collector's leaving the CPU: until then the thread
 * that it displaced cannot take part. */
constexpr uint64_t BURST_NS = 350 * MICROSECOND_NS;
enum { LEAST_HITS = 16, MOST_HITS = 128 };

typedef struct {
    WatchTarget target;
    Aim aim;
    Watchpoints *watchpoints;
    unsigned hit_count;
    uint64_t last_hit_ns;
    Pace pace;
} Watcher;

struct Window {
    Recorder *recorder;
    Suspect *suspect;
    uint64_t start_ns, hit_ns;
    Watcher watchers[MAX_WATCHED_THREADS];
    unsigned count;
};

#define FOR_EACH_WATCHER(watcher, window)                                                       \
    for (auto watcher = &(window)->watchers[0]; watcher < (window)->watchers + (window)->count; \
         watcher++)

Window *window_open(Recorder *recorder, Suspect *suspect, const WatchTarget *targets,
                    unsigned count, uint64_t hit_ns) {
    Window window = {.recorder = recorder, .suspect = suspect, .hit_ns = hit_ns};
    unsigned hit_limit = CLAMP(BURST_NS / hit_ns, LEAST_HITS, MOST_HITS);
    for (const WatchTarget *target = targets; target < targets + count; target++) {
        Watcher watcher = {*target,
                           .aim = suspect_aim(suspect, target->thread->id, target->address),
                           .pace = {.trap_ns = hit_ns, .hit_limit = hit_limit}};
        /* Of a line's known reader, one hit tells all that is asked: whether it writes too. */
        bool one_hit = !suspect->written && suspect_user(suspect, target->thread->id);
        watcher.watchpoints =
            watchpoints_new(target->thread->tid, &watcher.aim, one_hit ? 1 : hit_limit);
        if (watcher.watchpoints)
            window.watchers[window.count++] = watcher;
    }
    if (!window.count)
        return nullptr;
    window.start_ns = clock_now_ns();
    FOR_EACH_WATCHER (watcher, &window)
        watchpoints_start(watcher->watchpoints);
    return g_memdup2(&window, sizeof window);
}

static const WatchedRange *range_at(const Aim *aim, uint64_t address) {
    for (unsigned i = 0; i < aim->count; i++)
        if (aim->ranges[i].address == address)
            return &aim->ranges[i];
    return nullptr;
}

/* A watchpoint tells only its own address. The instruction tells the direction, and which bytes. */
static WatchHit describe(Window *window, const Watcher *watcher, const RawSample *raw,
                         WatchedRange range, uint64_t *instruction) {
    Recorder *recorder = window->recorder;
    const LiveProcess *process = watcher->target.thread->process;
    FoundAccess found =
        access_finder_find(recorder->accesses, process, raw->ip, &raw->user, STOP_TRAP);
    bool overlaps =
        found.address < range.address + range.size && range.address < found.address + found.size;
    WatchHit hit = {.address = range.address, .size = range.size, .flags = found.flags};
    if (found.located && overlaps) {
        hit.address = MAX(found.address, watcher->target.address);
        hit.size = found.size - (hit.address - found.address);
        hit.exact = true;
    } else if (found.located)
        hit.flags = 0; /* it was another operand, or a call or return that led here */
    else if (found.flags && found.size) {
        hit.exact = found.size >= range.size;
        suspect_narrow(window->suspect, range.address, found.size);
    }
    if (watcher->aim.writes_only)
        hit.flags |= SAMPLE_WRITE;
    *instruction = found.instruction;
    hit.location = locate(recorder->experiment, process->space, found.instruction);
    return hit;
}

static void add_hit(Window *window, Watcher *watcher, const RawRecord *record) {
    Recorder *recorder = window->recorder;
    const LiveThread *thread = watcher->target.thread;
    const WatchedRange *range = range_at(&watcher->aim, record->sample.data_address);
    if (!range)
        return;
    SeenStore store = {};
    WatchHit hit = describe(window, watcher, &record->sample, *range, &store.instruction);
    hit.time_ns = recorder_time(recorder, record->time_ns);
    hit.window_ns = recorder_time(recorder, window->start_ns);
    hit.thread = thread->id;
    hit.cpu = record->cpu;
    hit.object = objects_find(recorder->objects, thread, hit.address, record->time_ns);
    experiment_add_watch_hit(recorder->experiment, hit);
    suspect_add_access(window->suspect, &(SeenAccess){thread->id, hit.address, hit.size,
                                                      hit.flags & SAMPLE_WRITE, record->time_ns});
    if (hit.exact && hit.flags & SAMPLE_WRITE)
        store.bytes = line_bytes(hit.address, hit.size);
    pace_add_hit(&watcher->pace, record->time_ns, range->address, store);
    watcher->hit_count++;
    watcher->last_hit_ns = record->time_ns;
}

static void window_read(Window *window, uint64_t until_ns) {
    FOR_EACH_WATCHER (watcher, window)
        for (RawRecord hit; watchpoints_next_hit(watcher->watchpoints, until_ns, &hit);)
            add_hit(window, watcher, &hit);
}

static const Watcher *watcher_of(const Window *window, const LiveThread *thread) {
    FOR_EACH_WATCHER (watcher, window)
        if (watcher->target.thread == thread)
            return watcher;
    return nullptr;
}

bool window_watches(const Window *window, const LiveThread *thread) {
    return watcher_of(window, thread);
}

bool window_disturbs(Window *window, const LiveThread *thread, uint64_t time_ns) {
    window_read(window, time_ns + window->hit_ns);
    const Watcher *watcher = watcher_of(window, thread);
    return watcher && watcher->last_hit_ns + window->hit_ns >= time_ns;
}

uint64_t window_close(Window *window) {
    FOR_EACH_WATCHER (watcher, window)
        watchpoints_stop(watcher->watchpoints);
    uint64_t most_ns = 0;
    window_read(window, NEVER_NS);
    FOR_EACH_WATCHER (watcher, window) {
        most_ns = MAX(most_ns, watcher->hit_count * window->hit_ns);
        suspect_set_pace(window->suspect, watcher->target.thread->id, &watcher->pace,
                         window->start_ns);
    }
    window_free(window);
    return most_ns;
}

void window_free(Window *window) {
    if (!window)
        return;
    FOR_EACH_WATCHER (watcher, window)
        watchpoints_free(watcher->watchpoints);
    g_free(window);
}
