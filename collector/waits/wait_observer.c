/* Follows the state of every thread, and looks where the blocked ones are. */
#include <unistd.h>

#include "collector/observer.h"
#include "collector/waits/look_schedule.h"
#include "collector/waits/probe.h"
#include "common/clock.h"

/* A thread that has blocked this lately is likely to be blocked at a random instant. */
#define LATELY_NS (100 * MILLISECOND_NS)

typedef enum {
    FOLLOW_SWITCHES,
    FOLLOW_COUNTERS, /* the source has no switch records */
    FOLLOW_NOTHING,
} Following;

typedef struct {
    Ledger ledger; /* closed while sampling is paused */
    pid_t pid, tid;
    Id thread;
    uint64_t blocked_ns; /* when it last did */
    GList link;          /* in the queue if it has data */
    bool refused;
} Followed;

typedef struct {
    Recorder *recorder;
    Following following;
    LedgerBook book;
    LookSchedule schedule;
    GHashTable *threads; /* Followed by tid */
    GQueue queue;        /* of those worth a look, in turn */
    bool paused, ticked;
} Waits;

static void *waits_create(Recorder *recorder, Launch *launch G_GNUC_UNUSED,
                          GError **error G_GNUC_UNUSED) {
    Waits *waits = g_new0(Waits, 1);
    waits->recorder = recorder;
    waits->book = ledger_book(recorder->experiment);
    waits->book.can_look = recorder->live;
    waits->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return waits;
}

static void waits_start(void *state, pid_t pid G_GNUC_UNUSED) {
    Waits *waits = state;
    const Run *run = &waits->recorder->experiment->runs.at[1];
    waits->paused = waits->recorder->paused;
    waits->schedule = look_schedule(recorder_time(waits->recorder, clock_now_ns()));
    if (run->measured & MEASURED_SWITCHES)
        return;
    SchedulerCounters counters;
    bool counted = probe_counters(getpid(), getpid(), &counters);
    waits->following = counted ? FOLLOW_COUNTERS : FOLLOW_NOTHING;
}

static void enqueue(Waits *waits, Followed *followed) {
    if (followed->link.data || !waits->book.can_look)
        return;
    followed->link.data = followed;
    g_queue_push_tail_link(&waits->queue, &followed->link);
}

static void dequeue(Waits *waits, Followed *followed) {
    if (followed->link.data)
        g_queue_unlink(&waits->queue, &followed->link);
    followed->link.data = NULL;
}

/* `state` is LEDGER_READY only for a thread that has just been made. */
static void open_ledger(Waits *waits, Followed *followed, LedgerState state, uint64_t now_ns) {
    bool polled = waits->following == FOLLOW_COUNTERS;
    SchedulerCounters counters = {0};
    if (polled && state != LEDGER_READY && probe_counters(followed->pid, followed->tid, &counters))
        now_ns = recorder_time(waits->recorder, clock_now_ns());
    ledger_open(&followed->ledger, &waits->book, followed->thread, polled ? LEDGER_UNKNOWN : state,
                now_ns);
    followed->ledger.counters = counters;
    enqueue(waits, followed);
}

/* Polls tell nothing of the time after the last of them. */
static uint64_t known_until(const Waits *waits, const Followed *followed, uint64_t now_ns) {
    return waits->following == FOLLOW_COUNTERS ? ledger_accounted_ns(&followed->ledger) : now_ns;
}

static void close_ledger(Waits *waits, Followed *followed, uint64_t now_ns) {
    ledger_close(&followed->ledger, known_until(waits, followed, now_ns));
    dequeue(waits, followed);
}

static void forget(Waits *waits, Followed *followed, uint64_t now_ns) {
    if (!waits->paused)
        close_ledger(waits, followed, now_ns);
    g_hash_table_remove(waits->threads, GINT_TO_POINTER(followed->tid));
}

static LedgerState first_state(const Waits *waits, const RawRecord *record) {
    bool listed = waits->recorder->options->attach_pid && !waits->ticked;
    return record->kind == RAW_FORK && !listed                        ? LEDGER_READY
           : record->kind == RAW_NAME && record->name.exec && !listed ? LEDGER_RUNNING
                                                                      : LEDGER_UNKNOWN;
}

/* NULL if there is nothing to follow. An import may list threads that it has no switches of. */
static Followed *follow(Waits *waits, const LiveThread *thread, const RawRecord *record,
                        uint64_t now_ns) {
    Followed *followed = g_hash_table_lookup(waits->threads, GINT_TO_POINTER(thread->tid));
    if (followed && followed->thread == thread->id)
        return followed;
    if (followed) /* it has called exec */
        forget(waits, followed, now_ns);
    if (waits->following == FOLLOW_NOTHING ||
        (!waits->recorder->live && record->kind != RAW_SWITCH))
        return NULL;
    followed = g_new(Followed, 1);
    *followed = (Followed){.pid = thread->process->pid, .tid = thread->tid, .thread = thread->id};
    g_hash_table_insert(waits->threads, GINT_TO_POINTER(thread->tid), followed);
    if (!waits->paused)
        open_ledger(waits, followed, first_state(waits, record), now_ns);
    return followed;
}

static void waits_record(void *state, LiveThread *thread, const RawRecord *record) {
    Waits *waits = state;
    uint64_t now_ns = recorder_time(waits->recorder, record->time_ns);
    Followed *followed = follow(waits, thread, record, now_ns);
    if (!followed)
        return;
    Ledger *ledger = &followed->ledger;
    if (!waits->paused && waits->following == FOLLOW_SWITCHES) {
        if (record->kind == RAW_SAMPLE || record->kind == RAW_EXIT) {
            ledger_see_running(ledger, now_ns, record->cpu);
        } else if (record->kind == RAW_SWITCH && !record->context_switch.out) {
            ledger_switch_in(ledger, now_ns, record->cpu);
        } else if (record->kind == RAW_SWITCH) {
            ledger_switch_out(ledger, now_ns, record->cpu, record->context_switch.preempted);
            if (!record->context_switch.preempted) {
                followed->blocked_ns = now_ns;
                enqueue(waits, followed);
            }
        }
    }
    if (record->kind == RAW_EXIT)
        forget(waits, followed, now_ns);
}

static bool waits_sample(void *state, LiveThread *thread, const RawRecord *record,
                         Sample *sample G_GNUC_UNUSED, uint64_t *leaf G_GNUC_UNUSED) {
    waits_record(state, thread, record);
    return true;
}

static bool look(Waits *waits, Followed *followed, Sighting *sighting) {
    LiveThread *thread = tasks_find(waits->recorder->tasks, followed->tid);
    if (!thread || followed->refused)
        return false;
    ProbeResult result = probe_thread(waits->recorder, thread, sighting);
    followed->refused = result == PROBE_REFUSED;
    if (followed->refused)
        experiment_note(waits->recorder->experiment,
                        "The kernel would not show where some threads were blocked: that needs "
                        "the right to trace them (see kernel.yama.ptrace_scope).");
    return result == PROBE_BLOCKED;
}

/* These two give whether the thread is worth another look. */
static bool look_between_switches(Waits *waits, Followed *followed, uint64_t now_ns) {
    Ledger *ledger = &followed->ledger;
    Sighting sighting;
    if (!ledger_wants_look(ledger, now_ns))
        return ledger->place.cause == BLOCKED_UNSEEN || now_ns < followed->blocked_ns + LATELY_NS;
    if (look(waits, followed, &sighting))
        ledger_see_blocked(ledger, &sighting);
    return !followed->refused &&
           (ledger->state <= LEDGER_BLOCKED || now_ns < followed->blocked_ns + LATELY_NS ||
            ledger->pending.cause != BLOCKED_UNSEEN);
}

static bool poll_counters(Waits *waits, Followed *followed) {
    Ledger *ledger = &followed->ledger;
    SchedulerCounters counters, after;
    if (!probe_counters(followed->pid, followed->tid, &counters))
        return true;
    uint64_t now_ns = recorder_time(waits->recorder, clock_now_ns());
    bool still = ledger->place.cause != BLOCKED_UNSEEN && counters.turns == ledger->counters.turns;
    Sighting sighting;
    bool seen = !still && look(waits, followed, &sighting) &&
                probe_counters(followed->pid, followed->tid, &after) &&
                after.turns == counters.turns;
    ledger_poll(ledger, now_ns, seen ? after : counters, seen ? &sighting : NULL);
    return true;
}

/* Looks at each thread in the queue once, or at as many as there is time for. */
static void look_round(Waits *waits, uint64_t now_ns, uint64_t allowed_ns) {
    uint64_t deadline_ns = clock_now_ns() + allowed_ns;
    for (unsigned left = waits->queue.length; left && clock_now_ns() < deadline_ns; left--) {
        Followed *followed = g_queue_peek_head(&waits->queue);
        dequeue(waits, followed);
        if (waits->following == FOLLOW_COUNTERS ? poll_counters(waits, followed)
                                                : look_between_switches(waits, followed, now_ns))
            enqueue(waits, followed);
    }
}

static void set_paused(Waits *waits, bool paused, uint64_t now_ns) {
    if (paused == waits->paused)
        return;
    waits->paused = paused;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, waits->threads);
    for (void *followed; g_hash_table_iter_next(&iterator, NULL, &followed);) {
        if (paused)
            close_ledger(waits, followed, now_ns);
        else
            open_ledger(waits, followed, LEDGER_UNKNOWN, now_ns);
    }
}

/* Polls cannot tell how many threads want a CPU, so each counts. */
static bool has_spare_cpu(const Waits *waits) {
    unsigned busy = waits->following == FOLLOW_COUNTERS ? g_hash_table_size(waits->threads)
                                                        : waits->book.runnable;
    return busy < waits->recorder->experiment->runs.at[1].cpus;
}

static uint64_t waits_tick(void *state, uint64_t raw_now_ns) {
    Waits *waits = state;
    Recorder *recorder = waits->recorder;
    uint64_t now_ns = recorder_time(recorder, raw_now_ns);
    waits->ticked = true;
    set_paused(waits, recorder->paused, now_ns);
    if (waits->paused || waits->following == FOLLOW_NOTHING)
        return NEVER_NS;
    uint64_t begin_ns = recorder_time(recorder, clock_now_ns());
    uint64_t allowed_ns =
        look_schedule_begin(&waits->schedule, &waits->book, begin_ns, has_spare_cpu(waits));
    if (allowed_ns) {
        look_round(waits, now_ns, allowed_ns);
        look_schedule_spend(&waits->schedule, recorder_time(recorder, clock_now_ns()) - begin_ns);
    }
    uint64_t next_ns = waits->schedule.next_ns;
    return next_ns == NEVER_NS ? NEVER_NS : recorder->start_ns + next_ns;
}

static void waits_flush(void *state, uint64_t raw_now_ns, bool last) {
    Waits *waits = state;
    uint64_t now_ns = recorder_time(waits->recorder, raw_now_ns);
    if (last)
        set_paused(waits, true, now_ns);
    if (waits->paused)
        return;
    /* Threads that do nothing must not fill the file, however many they are. */
    uint64_t patience_ns =
        MAX(SECOND_NS / 2, g_hash_table_size(waits->threads) * 5 * MILLISECOND_NS);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, waits->threads);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        Followed *followed = value;
        ledger_flush(&followed->ledger, known_until(waits, followed, now_ns), patience_ns);
    }
}

static void waits_free(void *state) {
    Waits *waits = state;
    set_paused(waits, true, 0);
    g_hash_table_unref(waits->threads);
    g_free(waits);
}

const Observer wait_observer = {
    .create = waits_create,
    .start = waits_start,
    .record = waits_record,
    .sample = waits_sample,
    .tick = waits_tick,
    .flush = waits_flush,
    .free = waits_free,
};
