/* Decides when to open a window of watchpoints and on which threads, within a budget of time. */
#include "collector/observer.h"

#include "collector/access/loop_stores.h"
#include "collector/access/objects.h"
#include "collector/access/window.h"
#include "collector/allowance.h"
#include "common/arithmetic.h"
#include "common/clock.h"

/* Windows are short because armed debug registers have costs that no hit limit bounds: the kernel's
 * own accesses trap, and some processors copy strings slowly. */
constexpr uint64_t WINDOW_NS = 3 * MILLISECOND_NS;
constexpr uint64_t RUNNING_NS = 50 * MILLISECOND_NS;
constexpr uint64_t WAKE_COST_NS = 40 * MICROSECOND_NS;
constexpr int64_t MOST_CREDIT_NS = 4 * MILLISECOND_NS;
enum {
    BUDGET_PER_MILLE = 7,
    /* Most programs share nothing, so looking for it gets a smaller part of the budget. */
    EXPLORING_SURCHARGE = 3,
};

typedef enum { WATCHPOINTS_UNTESTED, WATCHPOINTS_WORK, WATCHPOINTS_FAIL } Ability;

typedef struct {
    Recorder *recorder;
    Ability ability;
    uint64_t hit_ns;
    Suspects *suspects;
    LoopStores *loop_stores;
    GHashTable *sampled_ns; /* when each LiveThread last was, if that is recent */
    Window *window;         /* null between windows */
    uint64_t window_end_ns;
    const Suspect *suspect; /* of the latest window */
    Allowance credit;
} Watching;

static void *watch_create(Recorder *recorder, Launch *, GError **) {
    const char *source = experiment_text(recorder->experiment, recorder_run(recorder)->source);
    if (!recorder->live || strcmp(source, "perf_event") != 0)
        return nullptr;
    Watching *watching = g_new(Watching, 1);
    *watching = (Watching){
        .recorder = recorder,
        .suspects = suspects_new(),
        .sampled_ns = g_hash_table_new(nullptr, nullptr),
        .credit = allowance_full(MOST_CREDIT_NS, recorder->start_ns),
    };
    watching->loop_stores = loop_stores_new(recorder, watching->suspects);
    return watching;
}

/* The collector displaces one of the running threads while it works, but not while it waits. */
static uint64_t worked_ns(void) {
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void charge(Watching *watching, uint64_t thread_ns, uint64_t collector_ns) {
    unsigned running = MAX(g_hash_table_size(watching->sampled_ns), 1);
    unsigned surcharge = suspect_is_shared(watching->suspect) ? 1 : EXPLORING_SURCHARGE;
    watching->credit.left_ns -= surcharge * (thread_ns + collector_ns / running);
}

static void close_window(Watching *watching) {
    uint64_t began_ns = worked_ns();
    uint64_t thread_ns = window_close(g_steal_pointer(&watching->window));
    charge(watching, thread_ns, worked_ns() - began_ns + WAKE_COST_NS);
}

static void watch_record(void *state, LiveThread *thread, const RawRecord *record) {
    Watching *watching = state;
    if (record->kind != RAW_EXIT && !raw_is_exec(record))
        return;
    if (watching->window && window_watches(watching->window, thread))
        close_window(watching);
    g_hash_table_remove(watching->sampled_ns, thread);
}

static bool watch_sample(void *state, LiveThread *thread, const RawRecord *record, Sample *sample,
                         uint64_t *) {
    Watching *watching = state;
    const Experiment *experiment = watching->recorder->experiment;
    if (watching->window && window_disturbs(watching->window, thread, record->time_ns))
        return false;
    if (watching->ability == WATCHPOINTS_FAIL ||
        experiment->events.at[sample->event].type != EVENT_TIME)
        return true;
    g_hash_table_insert(watching->sampled_ns, thread, (void *)record->time_ns);
    SeenAccess access = {thread->id, sample->address, sample->size, sample->flags & SAMPLE_MODIFIES,
                         record->time_ns};
    LinePlace place =
        line_place(&experiment->objects.at[sample->object], thread->process->id, sample->address);
    suspects_add_sample(watching->suspects, place,
                        sample->flags & (SAMPLE_READ | SAMPLE_WRITE) ? &access : nullptr);
    if (g_hash_table_size(watching->sampled_ns) > 1)
        loop_stores_add_sample(watching->loop_stores, thread, record, place, sample);
    return true;
}

/* Whether the line lies in the thread's process, at the address where its first user has it. */
static bool can_reach(const LiveThread *thread, const Suspect *suspect) {
    const LinePlace *place = &suspect->place;
    if (!place->inode)
        return place->device == thread->process->id;
    uint64_t address = suspect->users[0].address;
    const Mapping *mapping = address_space_find(thread->process->space, address);
    return mapping && shared_inode(mapping) == place->inode &&
           mapping->offset + address - mapping->start == place->offset;
}

/* Threads that were created one after the other tend to have neighbouring data. */
static gint nearer_thread(gconstpointer left, gconstpointer right, gpointer suspect) {
    int64_t user = ((const Suspect *)suspect)->users[0].thread;
    int64_t a = ((const WatchTarget *)left)->thread->id,
            b = ((const WatchTarget *)right)->thread->id;
    return ORDER(ABS(a - user), ABS(b - user)) ?: ORDER(a, b);
}

static unsigned take_targets(WatchTarget *targets, GArray *from, unsigned room, Suspect *suspect) {
    g_array_sort_with_data(from, nearer_thread, suspect);
    unsigned count = MIN(room, from->len), turn = suspect->round / 2;
    for (unsigned i = 0; i < count; i++)
        targets[i] = g_array_index(from, WatchTarget, (turn * count + i) % from->len);
    return count;
}

static void open_window(Watching *watching, Suspect *suspect, uint64_t now_ns) {
    g_autoptr(GArray) users = g_array_new(false, false, sizeof(WatchTarget));
    g_autoptr(GArray) others = g_array_new(false, false, sizeof(WatchTarget));
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, watching->sampled_ns);
    for (LiveThread *thread; g_hash_table_iter_next(&threads, (void **)&thread, nullptr);) {
        const LineUser *user = suspect_user(suspect, thread->id);
        WatchTarget target = {thread, (user ? user : suspect->users)->address};
        if (user || can_reach(thread, suspect))
            g_array_append_val(user ? users : others, target);
    }
    /* A lone user's hits would tell nothing new, unless the line's writer is still to be found. */
    bool has_company = users->len + others->len > 1;
    if (users->len == 1 && suspect->written)
        g_array_set_size(users, 0);

    WatchTarget targets[MAX_WATCHED_THREADS];
    unsigned count = take_targets(targets, users, MAX_WATCHED_THREADS - !!others->len, suspect);
    unsigned room = MAX_WATCHED_THREADS - count;
    count += take_targets(targets + count, others, room, suspect);
    watching->suspect = suspect;
    uint64_t began_ns = worked_ns();
    if (has_company)
        watching->window =
            window_open(watching->recorder, suspect, targets, count, watching->hit_ns);
    watching->window_end_ns = clock_now_ns() + WINDOW_NS;
    charge(watching, 0, worked_ns() - began_ns);
    suspect_begin_round(suspect, room ? (others->len + room - 1) / room : 1, now_ns);
}

static gboolean is_before(gpointer, gpointer time_ns, gpointer limit_ns) {
    return (uint64_t)time_ns < (uint64_t)limit_ns;
}

/* Waits until it is needed, so that a program with one thread pays nothing. */
static bool can_watch(Watching *watching) {
    if (watching->ability == WATCHPOINTS_UNTESTED) {
        watching->hit_ns = watchpoints_self_test();
        watching->ability = watching->hit_ns ? WATCHPOINTS_WORK : WATCHPOINTS_FAIL;
        if (watching->hit_ns)
            recorder_run(watching->recorder)->measured |= MEASURED_WATCHPOINTS;
    }
    return watching->ability == WATCHPOINTS_WORK;
}

static uint64_t watch_tick(void *state, uint64_t now_ns) {
    Watching *watching = state;
    if (watching->window && clock_now_ns() < watching->window_end_ns)
        return watching->window_end_ns;
    if (watching->window)
        close_window(watching);
    allowance_earn(&watching->credit, now_ns, BUDGET_PER_MILLE);
    g_hash_table_foreach_remove(watching->sampled_ns, is_before, (void *)(now_ns - RUNNING_NS));
    if (watching->recorder->paused || watching->credit.left_ns <= 0 ||
        g_hash_table_size(watching->sampled_ns) < 2 || !can_watch(watching))
        return NEVER_NS;
    Suspect *suspect = suspects_choose(watching->suspects, now_ns);
    if (suspect)
        open_window(watching, suspect, now_ns);
    return watching->window ? watching->window_end_ns : NEVER_NS;
}

static void watch_flush(void *state, uint64_t, bool last) {
    Watching *watching = state;
    if (last && watching->window)
        close_window(watching);
}

static void watch_free(void *state) {
    Watching *watching = state;
    window_free(watching->window);
    loop_stores_free(watching->loop_stores);
    suspects_free(watching->suspects);
    g_hash_table_unref(watching->sampled_ns);
    g_free(watching);
}

const Observer watch_observer = {
    .create = watch_create,
    .record = watch_record,
    .sample = watch_sample,
    .tick = watch_tick,
    .flush = watch_flush,
    .free = watch_free,
};
