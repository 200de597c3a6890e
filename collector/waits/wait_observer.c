/* Follows the state of every thread, and looks where the blocked ones are. */
#include <unistd.h>

#include "collector/observer.h"
#include "collector/waits/look_schedule.h"
#include "collector/waits/probe.h"
#include "collector/waits/storm.h"
#include "common/clock.h"

/* A thread that has blocked this lately is likely to be blocked at a random instant. */
constexpr uint64_t LATELY_NS = 100 * MILLISECOND_NS;
constexpr uint64_t MIGRATIONS_GAP_NS = 50 * MILLISECOND_NS;

typedef enum {
    FOLLOW_SWITCHES,
    FOLLOW_COUNTERS, /* the source has no switch records, or they would cost too much */
    FOLLOW_NOTHING,
} Following;

typedef struct {
    Ledger ledger; /* closed while sampling is paused */
    Probe probe;
    Id thread;
    uint64_t blocked_ns;    /* when it last did */
    GList link;             /* in the queue if it has data */
    uint64_t migrations_ns; /* when a poll last read them */
} Followed;

/* The last that was heard of a CPU. */
typedef struct {
    pid_t tid; /* that was running there, or 0 */
    uint64_t time_ns;
} CpuUse;

typedef struct {
    Recorder *recorder;
    Following following;
    LedgerBook book;
    LookSchedule schedule;
    GHashTable *threads; /* Followed by tid */
    GQueue queue;        /* of those worth a look, in turn */
    GArray *cpus;        /* of CpuUse */
    Storm storm;
    bool has_switches, has_counters;
    bool paused, ticked;
} Waits;

static void *waits_create(Recorder *recorder, Launch *, GError **) {
    Waits *waits = g_new0(Waits, 1);
    waits->recorder = recorder;
    waits->book = ledger_book(recorder->experiment);
    waits->book.can_look = recorder->live;
    waits->threads = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    waits->cpus = g_array_new(false, true, sizeof(CpuUse));
    return waits;
}

static void waits_start(void *state, pid_t) {
    Waits *waits = state;
    waits->paused = waits->recorder->paused;
    waits->schedule = look_schedule(recorder_now(waits->recorder));
    waits->has_switches = waits->recorder->experiment->runs.at[1].measured & MEASURED_SWITCHES;
    waits->has_counters =
        probe_counters(&(Probe){.pid = getpid(), .tid = getpid()}, &(SchedulerCounters){}, false);
    waits->following = waits->has_switches   ? FOLLOW_SWITCHES
                       : waits->has_counters ? FOLLOW_COUNTERS
                                             : FOLLOW_NOTHING;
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
    followed->link.data = nullptr;
}

static bool is_polling(const Waits *waits) {
    return waits->following == FOLLOW_COUNTERS;
}

static void poll_counters(Waits *waits, Followed *followed) {
    Ledger *ledger = &followed->ledger;
    uint64_t now_ns = recorder_now(waits->recorder);
    bool with_migrations =
        waits->has_switches && now_ns >= followed->migrations_ns + MIGRATIONS_GAP_NS;
    SchedulerCounters counters = ledger->counters;
    if (!probe_counters(&followed->probe, &counters, with_migrations))
        return;
    followed->migrations_ns = with_migrations ? now_ns : followed->migrations_ns;
    bool still = ledger->place.certain && counters.turns == ledger->counters.turns;
    Sighting sighting;
    bool seen = !still && probe_blocked(&followed->probe, waits->recorder, &sighting);
    ledger_poll(ledger, now_ns, counters, seen ? &sighting : nullptr,
                !seen && !followed->probe.refused);
}

/* The counters of a thread that is not new hold time from before now. */
static void begin_following(Waits *waits, Followed *followed, bool is_new) {
    if (is_polling(waits) && !is_new)
        probe_counters(&followed->probe, &followed->ledger.counters, waits->has_switches);
    enqueue(waits, followed);
}

/* `state` is LEDGER_READY only for a thread that has just been made. */
static void open_ledger(Waits *waits, Followed *followed, LedgerState state, uint64_t now_ns) {
    ledger_open(&followed->ledger, &waits->book, followed->thread,
                is_polling(waits) ? LEDGER_UNKNOWN : state, now_ns);
    begin_following(waits, followed, state == LEDGER_READY);
}

/* Polls tell nothing of the time after the last of them. */
static uint64_t known_until(const Waits *waits, const Followed *followed, uint64_t now_ns) {
    return is_polling(waits) ? ledger_accounted_ns(&followed->ledger) : now_ns;
}

static uint64_t end_following(Waits *waits, Followed *followed, uint64_t now_ns) {
    dequeue(waits, followed);
    if (is_polling(waits))
        ledger_poll_end(&followed->ledger, now_ns);
    return known_until(waits, followed, now_ns);
}

static void forget(Waits *waits, Followed *followed, uint64_t now_ns) {
    if (!waits->paused)
        ledger_close(&followed->ledger, end_following(waits, followed, now_ns));
    g_hash_table_remove(waits->threads, GINT_TO_POINTER(followed->probe.tid));
}

static LedgerState first_state(const Waits *waits, const RawRecord *record) {
    bool listed = waits->recorder->options->attach_pid && !waits->ticked;
    return record->kind == RAW_FORK && !listed ? LEDGER_READY
           : raw_is_exec(record) && !listed    ? LEDGER_RUNNING
                                               : LEDGER_UNKNOWN;
}

/* null if there is nothing to follow. An import may list threads that it has no switches of. */
static Followed *follow(Waits *waits, const LiveThread *thread, const RawRecord *record,
                        uint64_t now_ns) {
    Followed *followed = g_hash_table_lookup(waits->threads, GINT_TO_POINTER(thread->tid));
    if (followed && followed->thread == thread->id)
        return followed;
    if (followed) /* it has called exec */
        forget(waits, followed, now_ns);
    if (waits->following == FOLLOW_NOTHING ||
        (!waits->recorder->live && record->kind != RAW_SWITCH))
        return nullptr;
    followed = g_new(Followed, 1);
    *followed = (Followed){.probe = {.pid = thread->process->pid, .tid = thread->tid},
                           .thread = thread->id};
    g_hash_table_insert(waits->threads, GINT_TO_POINTER(thread->tid), followed);
    if (!waits->paused)
        open_ledger(waits, followed, first_state(waits, record), now_ns);
    return followed;
}

/* If another thread is still thought to run on the record's CPU, records were lost: it must not be
 * given all the time until it is next heard of. */
static void take_cpu(Waits *waits, const RawRecord *record, uint64_t now_ns) {
    if (record->cpu > UINT16_MAX)
        return;
    if (record->cpu >= waits->cpus->len)
        g_array_set_size(waits->cpus, record->cpu + 1);
    CpuUse *use = &g_array_index(waits->cpus, CpuUse, record->cpu);
    Followed *other = use->tid && use->tid != record->tid && waits->recorder->live
                          ? g_hash_table_lookup(waits->threads, GINT_TO_POINTER(use->tid))
                          : nullptr;
    if (other && other->ledger.state == LEDGER_RUNNING && other->ledger.cpu == (int)record->cpu)
        ledger_switch_out(&other->ledger, use->time_ns, record->cpu, false);
    bool leaves =
        record->kind == RAW_EXIT || (record->kind == RAW_SWITCH && record->context_switch.out);
    *use = (CpuUse){leaves ? 0 : record->tid, now_ns};
}

static void follow_switches(Waits *waits, Followed *followed, const RawRecord *record,
                            uint64_t now_ns) {
    Ledger *ledger = &followed->ledger;
    if (record->kind != RAW_SWITCH && record->kind != RAW_SAMPLE && record->kind != RAW_EXIT)
        return;
    take_cpu(waits, record, now_ns);
    if (record->kind != RAW_SWITCH) {
        ledger_see_running(ledger, now_ns, record->cpu);
    } else if (!record->context_switch.out) {
        ledger_switch_in(ledger, now_ns, record->cpu);
    } else {
        ledger_switch_out(ledger, now_ns, record->cpu, record->context_switch.preempted);
        if (!record->context_switch.preempted) {
            followed->blocked_ns = now_ns;
            enqueue(waits, followed);
        }
    }
}

static void waits_record(void *state, LiveThread *thread, const RawRecord *record) {
    Waits *waits = state;
    uint64_t now_ns = recorder_time(waits->recorder, record->time_ns);
    Followed *followed = follow(waits, thread, record, now_ns);
    if (followed && !waits->paused) {
        if (!is_polling(waits))
            follow_switches(waits, followed, record, now_ns);
        else if (record->kind == RAW_SAMPLE && record->sample.event == 1)
            ledger_poll_sample(&followed->ledger, now_ns, record->sample.weight, record->cpu);
    }
    if (followed && record->kind == RAW_EXIT)
        forget(waits, followed, now_ns);
}

static bool waits_sample(void *state, LiveThread *thread, const RawRecord *record, Sample *,
                         uint64_t *) {
    waits_record(state, thread, record);
    return true;
}

/* Gives whether the thread is worth another look. */
static bool look_between_switches(Waits *waits, Followed *followed, uint64_t now_ns) {
    Ledger *ledger = &followed->ledger;
    Sighting sighting;
    if (ledger_wants_look(ledger, now_ns) &&
        probe_blocked(&followed->probe, waits->recorder, &sighting)) {
        sighting.fair_ns = waits->schedule.fair_ns;
        /* If it has run since the last records, it may be in code whose mapping is yet to come. */
        sighting.certain &= ledger->state <= LEDGER_BLOCKED;
        ledger_see_blocked(ledger, &sighting);
    }
    bool unplaced = ledger->state <= LEDGER_BLOCKED && !ledger->place.certain;
    return !followed->probe.refused && (unplaced || ledger->pending.cause != BLOCKED_UNSEEN ||
                                        now_ns < followed->blocked_ns + LATELY_NS);
}

/* Looks at each thread in the queue once, or at as many as there is time for. */
static void look_round(Waits *waits, uint64_t now_ns, uint64_t allowed_ns) {
    uint64_t deadline_ns = clock_now_ns() + allowed_ns;
    for (unsigned left = waits->queue.length; left && clock_now_ns() < deadline_ns; left--) {
        Followed *followed = g_queue_peek_head(&waits->queue);
        bool was_refused = followed->probe.refused;
        dequeue(waits, followed);
        if (is_polling(waits))
            poll_counters(waits, followed);
        if (is_polling(waits) || look_between_switches(waits, followed, now_ns))
            enqueue(waits, followed);
        if (followed->probe.refused && !was_refused)
            experiment_note(waits->recorder->experiment,
                            "The kernel would not show where some threads were blocked: that needs "
                            "the right to trace them (see kernel.yama.ptrace_scope).");
    }
}

static void set_paused(Waits *waits, bool paused, uint64_t now_ns) {
    if (paused == waits->paused)
        return;
    waits->paused = paused;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, waits->threads);
    for (void *value; g_hash_table_iter_next(&iterator, nullptr, &value);) {
        Followed *followed = value;
        if (paused)
            ledger_close(&followed->ledger, end_following(waits, followed, now_ns));
        else
            open_ledger(waits, followed, LEDGER_UNKNOWN, now_ns);
    }
}

static void follow_storm(Waits *waits, uint64_t now_ns) {
    if (!waits->has_switches || !waits->has_counters ||
        !storm_update(&waits->storm, &waits->book, now_ns))
        return;
    g_autoptr(GList) all = g_hash_table_get_values(waits->threads);
    for (GList *item = all; item; item = item->next)
        ledger_restart(&((Followed *)item->data)->ledger, end_following(waits, item->data, now_ns));
    waits->recorder->switch_storm = waits->storm.raging;
    waits->following = waits->storm.raging ? FOLLOW_COUNTERS : FOLLOW_SWITCHES;
    for (GList *item = all; item; item = item->next)
        begin_following(waits, item->data, false);
}

static uint64_t waits_tick(void *state, uint64_t raw_now_ns) {
    Waits *waits = state;
    Recorder *recorder = waits->recorder;
    uint64_t now_ns = recorder_time(recorder, raw_now_ns);
    waits->ticked = true;
    set_paused(waits, recorder->paused, now_ns);
    if (waits->paused || waits->following == FOLLOW_NOTHING)
        return NEVER_NS;
    follow_storm(waits, now_ns);
    uint64_t begin_ns = recorder_now(waits->recorder);
    uint64_t allowed_ns =
        look_schedule_begin(&waits->schedule, &waits->book, now_ns, is_polling(waits));
    if (allowed_ns) {
        look_round(waits, now_ns, allowed_ns);
        look_schedule_spend(&waits->schedule, recorder_now(waits->recorder) - begin_ns);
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
    for (void *value; g_hash_table_iter_next(&iterator, nullptr, &value);) {
        Followed *followed = value;
        ledger_flush(&followed->ledger, known_until(waits, followed, now_ns), patience_ns);
    }
}

static void waits_free(void *state) {
    Waits *waits = state;
    set_paused(waits, true, 0);
    g_hash_table_unref(waits->threads);
    g_array_unref(waits->cpus);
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
