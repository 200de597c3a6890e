#include "collector/waits/ledger.h"

#include "common/clock.h"

#define SHORTEST_SLICE_NS (8 * MILLISECOND_NS)
#define FIRST_CLASS_NS (250 * MICROSECOND_NS)
#define BRIEF_WAIT_NS (100 * MILLISECOND_NS)
#define PACE_NS (100 * MILLISECOND_NS)
enum { SLICES_PER_PACE = 100 };

LedgerBook ledger_book(Experiment *experiment) {
    return (LedgerBook){.experiment = experiment, .slice_ns = SHORTEST_SLICE_NS};
}

/* Slices that are due to their length are paced; each thread's first and last cannot be. */
static void pace_slices(LedgerBook *book, uint64_t now_ns) {
    uint64_t window_ns = MAX(PACE_NS, book->slice_ns);
    uint64_t allowed = SLICES_PER_PACE * (window_ns / PACE_NS);
    bool too_many = ++book->pace_slices > allowed;
    if (!too_many && now_ns < book->pace_from_ns + window_ns)
        return;
    if (too_many)
        book->slice_ns *= 2;
    else if (book->pace_slices < allowed / 3)
        book->slice_ns = MAX(book->slice_ns / 2, SHORTEST_SLICE_NS);
    book->pace_from_ns = now_ns;
    book->pace_slices = 0;
}

static void settle(Ledger *ledger, WaitPool *pool) {
    wait_pool_settle(pool, ledger->book->experiment, ledger->slice.thread);
}

static void end_slice(Ledger *ledger) {
    Slice *slice = &ledger->slice;
    if (!slice->length_ns)
        return;
    slice->cpu = MAX(ledger->cpu, 0);
    experiment_add_slice(ledger->book->experiment, *slice);
    *slice = (Slice){.start_ns = ledger_accounted_ns(ledger), .thread = slice->thread};
    if (!ledger->book->can_look && ledger->pools[0])
        settle(ledger, ledger->pools[0]);
}

/* Time that is long enough gets a slice of its own, so that the timeline has its edges. */
static void add_time(Ledger *ledger, uint64_t length_ns, uint64_t running_ns, uint64_t ready_ns) {
    Slice *slice = &ledger->slice;
    if (length_ns >= ledger->book->slice_ns)
        end_slice(ledger);
    slice->length_ns += length_ns;
    slice->running_ns += running_ns;
    slice->preempted_ns += ready_ns;
    if (slice->length_ns >= ledger->book->slice_ns) {
        end_slice(ledger);
        pace_slices(ledger->book, slice->start_ns);
    }
}

/* Records of different CPUs may come slightly out of order; a ledger's time never goes back. */
static uint64_t account(Ledger *ledger, uint64_t now_ns) {
    now_ns = MAX(now_ns, ledger_accounted_ns(ledger));
    uint64_t length_ns = now_ns - ledger_accounted_ns(ledger);
    add_time(ledger, length_ns, ledger->state == LEDGER_RUNNING ? length_ns : 0,
             ledger->state == LEDGER_READY ? length_ns : 0);
    return now_ns;
}

static WaitPool *pool_for(Ledger *ledger, uint64_t wait_ns) {
    unsigned length_class = 0;
    while (ledger->book->can_look && length_class + 1 < WAIT_CLASS_COUNT &&
           wait_ns >= FIRST_CLASS_NS << 2 * length_class)
        length_class++;
    if (!ledger->pools[length_class])
        ledger->pools[length_class] = g_new0(WaitPool, 1);
    return ledger->pools[length_class];
}

static void add_sighting(Ledger *ledger, uint64_t wait_ns) {
    /* Waits nearly as long as the gap between looks are nearly all seen, and stand for few others.
     */
    uint64_t gap_ns = ledger->book->look_gap_ns;
    uint64_t weight = MAX(gap_ns - MIN(wait_ns, gap_ns), gap_ns / 16 + 1);
    WaitPool *pool = pool_for(ledger, wait_ns);
    ledger->book->sightings += wait_ns < BRIEF_WAIT_NS;
    if (wait_pool_add_sighting(pool,
                               (PoolSighting){ledger->place.stack, ledger->place.cause, weight}))
        settle(ledger, pool);
}

static void add_whole_wait(Ledger *ledger, uint64_t now_ns) {
    uint64_t length_ns = now_ns - ledger->unplaced_ns;
    if (length_ns)
        experiment_add_wait(ledger->book->experiment,
                            (Wait){ledger->unplaced_ns, length_ns, length_ns, ledger->slice.thread,
                                   ledger->place.stack, ledger->place.cause});
    ledger->unplaced_ns = now_ns;
}

static bool is_blocked(const Ledger *ledger) {
    return ledger->state <= LEDGER_BLOCKED;
}

static bool is_placed(const Ledger *ledger) {
    return ledger->place.cause != BLOCKED_UNSEEN;
}

/* The thread has been in its present state up to `now_ns` at least. */
static void judge_pending(Ledger *ledger, uint64_t now_ns) {
    const Sighting *pending = &ledger->pending;
    if (pending->cause == BLOCKED_UNSEEN || pending->to_ns > now_ns)
        return;
    if (is_blocked(ledger) && pending->from_ns >= ledger->since_ns) {
        ledger->place = *pending;
        ledger->state = LEDGER_BLOCKED;
    }
    ledger->pending = (Sighting){0};
}

static void end_wait(Ledger *ledger, uint64_t now_ns) {
    uint64_t wait_ns = now_ns - ledger->since_ns;
    if (wait_ns < BRIEF_WAIT_NS)
        ledger->book->brief_ns += wait_ns;
    if (wait_ns >= (is_placed(ledger) ? FIRST_CLASS_NS : ledger->book->slice_ns))
        add_whole_wait(ledger, now_ns);
    else
        wait_pool_add_time(pool_for(ledger, wait_ns), ledger->unplaced_ns, now_ns,
                           now_ns - ledger->unplaced_ns);
    if (is_placed(ledger))
        add_sighting(ledger, wait_ns);
    ledger->place = (Sighting){0};
}

static void set_state(Ledger *ledger, LedgerState state) {
    ledger->book->runnable -= !is_blocked(ledger);
    ledger->state = state;
    ledger->book->runnable += !is_blocked(ledger);
}

static void change_state(Ledger *ledger, LedgerState state, uint64_t now_ns) {
    judge_pending(ledger, now_ns);
    now_ns = MAX(now_ns, ledger_accounted_ns(ledger));
    if (is_blocked(ledger))
        end_wait(ledger, now_ns);
    account(ledger, now_ns);
    set_state(ledger, state);
    ledger->since_ns = ledger->unplaced_ns = now_ns;
}

void ledger_open(Ledger *ledger, LedgerBook *book, Id thread, LedgerState state, uint64_t now_ns) {
    *ledger = (Ledger){.book = book,
                       .since_ns = now_ns,
                       .unplaced_ns = now_ns,
                       .slice = {.start_ns = now_ns, .thread = thread},
                       .cpu = NO_CPU};
    set_state(ledger, state);
}

void ledger_close(Ledger *ledger, uint64_t now_ns) {
    change_state(ledger, LEDGER_UNKNOWN, now_ns);
    end_slice(ledger);
    for (unsigned length_class = 0; length_class < WAIT_CLASS_COUNT; length_class++) {
        if (ledger->pools[length_class])
            settle(ledger, ledger->pools[length_class]);
        g_clear_pointer(&ledger->pools[length_class], g_free);
    }
}

void ledger_flush(Ledger *ledger, uint64_t now_ns, uint64_t patience_ns) {
    judge_pending(ledger, now_ns);
    if (now_ns >= ledger->slice.start_ns + patience_ns) {
        now_ns = account(ledger, now_ns);
        end_slice(ledger);
        /* A wait that has not been seen yet may still be. */
        if (is_blocked(ledger) && (is_placed(ledger) || !ledger->book->can_look))
            add_whole_wait(ledger, now_ns);
    }
    for (unsigned length_class = 0; length_class < WAIT_CLASS_COUNT; length_class++) {
        WaitPool *pool = ledger->pools[length_class];
        if (pool && pool->blocked_ns && now_ns >= pool->from_ns + 8 * patience_ns)
            settle(ledger, pool);
    }
}

void ledger_switch_in(Ledger *ledger, uint64_t now_ns, unsigned cpu) {
    change_state(ledger, LEDGER_RUNNING, now_ns);
    ledger->slice.switches++;
    ledger->slice.migrations += ledger->cpu != NO_CPU && ledger->cpu != (int)cpu;
    ledger->cpu = cpu;
}

void ledger_switch_out(Ledger *ledger, uint64_t now_ns, unsigned cpu, bool preempted) {
    ledger_see_running(ledger, now_ns, cpu);
    change_state(ledger, preempted ? LEDGER_READY : LEDGER_BLOCKED, now_ns);
}

void ledger_see_running(Ledger *ledger, uint64_t now_ns, unsigned cpu) {
    if (ledger->state == LEDGER_UNKNOWN)
        set_state(ledger, LEDGER_RUNNING);
    else if (ledger->state != LEDGER_RUNNING) /* a record was lost */
        change_state(ledger, LEDGER_RUNNING, now_ns);
    ledger->cpu = cpu;
}

void ledger_see_blocked(Ledger *ledger, const Sighting *sighting) {
    ledger->pending = *sighting;
}

bool ledger_wants_look(Ledger *ledger, uint64_t now_ns) {
    judge_pending(ledger, now_ns);
    return !is_placed(ledger) && ledger->pending.cause == BLOCKED_UNSEEN;
}

static uint64_t growth(uint64_t before, uint64_t after, uint64_t limit) {
    return MIN(after - MIN(before, after), limit);
}

/* Between two polls the thread ran, and so blocked in any number of places. */
static void add_polled_time(Ledger *ledger, uint64_t now_ns, SchedulerCounters counters,
                            bool blocked_now) {
    uint64_t from_ns = ledger_accounted_ns(ledger), length_ns = now_ns - from_ns;
    SchedulerCounters *before = &ledger->counters;
    uint64_t ready_ns = growth(before->ready_ns, counters.ready_ns, length_ns);
    uint64_t running_ns = growth(before->running_ns, counters.running_ns, length_ns - ready_ns);
    /* The counters lag by up to a scheduler tick: what did not fit now is due next time. */
    before->ready_ns += ready_ns;
    before->running_ns += running_ns;
    if (counters.turns == before->turns && !blocked_now) { /* it never left its CPU */
        running_ns = length_ns - ready_ns;
        before->running_ns = counters.running_ns;
    }
    ledger->slice.switches += counters.turns - before->turns;
    before->turns = counters.turns;

    uint64_t blocked_ns = length_ns - running_ns - ready_ns;
    ledger->book->brief_ns += blocked_ns;
    wait_pool_add_time(pool_for(ledger, 0), from_ns, now_ns, blocked_ns);
    add_time(ledger, length_ns, running_ns, ready_ns);
}

void ledger_poll(Ledger *ledger, uint64_t now_ns, SchedulerCounters counters,
                 const Sighting *sighting) {
    now_ns = MAX(now_ns, ledger_accounted_ns(ledger));
    if (is_placed(ledger) && counters.turns == ledger->counters.turns) {
        ledger->slice.length_ns = now_ns - ledger->slice.start_ns;
        return;
    }
    if (is_placed(ledger)) {
        add_whole_wait(ledger, ledger_accounted_ns(ledger));
        add_time(ledger, 0, 0, 0);
    }
    add_polled_time(ledger, now_ns, counters, sighting);
    ledger->since_ns = ledger->unplaced_ns = now_ns;
    ledger->place = sighting ? *sighting : (Sighting){0};
    if (sighting)
        add_sighting(ledger, 0);
}
