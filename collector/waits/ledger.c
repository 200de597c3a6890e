#include "collector/waits/ledger.h"

#include "common/clock.h"

constexpr uint64_t SHORTEST_SLICE_NS = 8 * MILLISECOND_NS;
constexpr uint64_t SHORTEST_WHOLE_WAIT_NS = 250 * MICROSECOND_NS;
constexpr uint64_t FIRST_CLASS_NS = 64 * MICROSECOND_NS;
constexpr uint64_t BRIEF_WAIT_NS = 100 * MILLISECOND_NS;
constexpr uint64_t LONGEST_PACED_NS = 60 * SECOND_NS;
constexpr uint64_t PACE_NS = 100 * MILLISECOND_NS;
/* The longest scheduler tick in common use: the lag of counters, and of CPU timers. */
constexpr uint64_t TICK_NS = 4 * MILLISECOND_NS;
enum { RECORDS_PER_PACE = 60, DISTRUST = 30 };

LedgerBook ledger_book(Experiment *experiment) {
    return (LedgerBook){
        .experiment = experiment,
        .slices = {SHORTEST_SLICE_NS, .shortest_ns = SHORTEST_SLICE_NS},
        .whole_waits = {SHORTEST_WHOLE_WAIT_NS, .shortest_ns = SHORTEST_WHOLE_WAIT_NS}};
}

static void pace_record(Pace *pace, uint64_t now_ns) {
    uint64_t window_ns = MAX(PACE_NS, pace->length_ns);
    uint64_t allowed = RECORDS_PER_PACE * (window_ns / PACE_NS);
    bool too_many = ++pace->count > allowed;
    if (!too_many && now_ns < pace->from_ns + window_ns)
        return;
    if (too_many)
        pace->length_ns = MIN(2 * pace->length_ns, LONGEST_PACED_NS);
    else if (pace->count < allowed / 3)
        pace->length_ns = MAX(pace->length_ns / 2, pace->shortest_ns);
    pace->from_ns = now_ns;
    pace->count = 0;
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
    if (length_ns >= ledger->book->slices.length_ns)
        end_slice(ledger);
    slice->length_ns += length_ns;
    slice->running_ns += running_ns;
    ledger->book->running_ns += running_ns;
    slice->preempted_ns += ready_ns;
    if (slice->length_ns >= ledger->book->slices.length_ns) {
        end_slice(ledger);
        pace_record(&ledger->book->slices, slice->start_ns);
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
           wait_ns >= FIRST_CLASS_NS << length_class)
        length_class++;
    if (!ledger->pools[length_class])
        ledger->pools[length_class] = g_new0(WaitPool, 1);
    return ledger->pools[length_class];
}

/* A wait of `wait_ns` is seen with the odds of its length to the gap between looks, and so stands
 * for a gap's worth of waits: less itself, unless it is `pooled` with them. */
static void add_sighting(Ledger *ledger, uint64_t wait_ns, bool pooled) {
    uint64_t gap_ns = ledger->book->look_gap_ns;
    uint64_t weight = MAX(MAX(gap_ns, wait_ns) - (pooled ? 0 : wait_ns), gap_ns / 16 + 1);
    /* A wait that began later may be what gave the collector a CPU, or be for the thread that it
     * displaced. */
    if (ledger->place.fair_ns && ledger->since_ns > ledger->place.fair_ns)
        weight = weight / DISTRUST + 1;
    WaitPool *pool = pool_for(ledger, wait_ns);
    pool->seen_ns += pooled ? wait_ns : 0;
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
    ledger->pending = (Sighting){};
}

static void end_wait(Ledger *ledger, uint64_t now_ns) {
    uint64_t wait_ns = now_ns - ledger->since_ns;
    if (wait_ns < BRIEF_WAIT_NS)
        ledger->book->brief_ns += wait_ns;
    LedgerBook *book = ledger->book;
    bool whole = wait_ns >= book->slices.length_ns ||
                 (is_placed(ledger) && wait_ns >= book->whole_waits.length_ns);
    if (whole)
        add_whole_wait(ledger, now_ns);
    else
        wait_pool_add_time(pool_for(ledger, wait_ns), ledger->unplaced_ns, now_ns,
                           now_ns - ledger->unplaced_ns);
    if (is_placed(ledger)) {
        add_sighting(ledger, wait_ns, !whole);
        if (whole || now_ns >= book->whole_waits.from_ns + PACE_NS)
            pace_record(&book->whole_waits, now_ns);
    }
    ledger->place = (Sighting){};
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
    book->threads++;
    book->open++;
}

void ledger_restart(Ledger *ledger, uint64_t now_ns) {
    change_state(ledger, LEDGER_UNKNOWN, now_ns);
    ledger->pending = (Sighting){};
    ledger->last_poll = (Slice){};
    ledger->sampled_ns = 0;
}

void ledger_close(Ledger *ledger, uint64_t now_ns) {
    ledger_restart(ledger, now_ns);
    ledger->book->open--;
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
        if (is_blocked(ledger) && (ledger->place.certain || !ledger->book->can_look))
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
    ledger->book->switches++;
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
    return !ledger->place.certain && ledger->pending.cause == BLOCKED_UNSEEN;
}

static uint64_t growth(uint64_t before, uint64_t after, uint64_t limit) {
    return MIN(after - MIN(before, after), limit);
}

/* What the counters say of the `length_ns` since the last poll. */
static Slice read_counters(Ledger *ledger, uint64_t length_ns, SchedulerCounters counters) {
    SchedulerCounters *before = &ledger->counters;
    Slice found = {.length_ns = length_ns,
                   .switches = growth(before->turns, counters.turns, UINT32_MAX),
                   .migrations = growth(before->migrations, counters.migrations, UINT32_MAX)};
    found.running_ns = growth(before->running_ns, counters.running_ns, length_ns);
    found.preempted_ns = growth(before->ready_ns, counters.ready_ns, length_ns - found.running_ns);
    /* The counters lag, so what does not fit now is due later. */
    *before = (SchedulerCounters){before->running_ns + found.running_ns,
                                  before->ready_ns + found.preempted_ns, counters.turns,
                                  before->migrations + found.migrations};
    return found;
}

/* In such time the thread ran, and so may have blocked in any number of places. */
static void add_polled_time(Ledger *ledger, Slice found) {
    uint64_t from_ns = ledger_accounted_ns(ledger), to_ns = from_ns + found.length_ns;
    uint64_t blocked_ns = found.length_ns - found.running_ns - found.preempted_ns;
    if (is_placed(ledger)) {
        add_whole_wait(ledger, from_ns);
        add_time(ledger, 0, 0, 0);
    }
    ledger->book->brief_ns += blocked_ns;
    ledger->book->switches += found.switches;
    ledger->slice.switches += found.switches;
    ledger->slice.migrations += found.migrations;
    wait_pool_add_time(pool_for(ledger, 0), from_ns, to_ns, blocked_ns);
    add_time(ledger, found.length_ns, found.running_ns, found.preempted_ns);
    ledger->since_ns = ledger->unplaced_ns = to_ns;
    ledger->place = (Sighting){};
    ledger->last_poll = found;
    ledger->sampled_ns = 0;
}

/* Takes the blocked time out of `found`, if it is long enough to be told from the counters' lag. */
static uint64_t take_long_wait(Slice *found) {
    uint64_t blocked_ns = found->length_ns - found->running_ns - found->preempted_ns;
    blocked_ns = blocked_ns > TICK_NS ? blocked_ns : 0;
    found->length_ns -= blocked_ns;
    return blocked_ns;
}

void ledger_poll(Ledger *ledger, uint64_t now_ns, SchedulerCounters counters,
                 const Sighting *sighting, bool runnable) {
    uint64_t length_ns = now_ns - MIN(ledger_accounted_ns(ledger), now_ns);
    uint64_t turns = counters.turns - ledger->counters.turns;
    bool stays = sighting && sighting->turns == counters.turns;
    if (!turns && is_placed(ledger)) {
        ledger->place = stays && !ledger->place.certain ? *sighting : ledger->place;
        ledger->slice.length_ns += length_ns;
        ledger->last_poll = (Slice){.length_ns = length_ns};
        return;
    }
    /* It is still running, or still waiting for a CPU, and its counters have yet to say which. */
    if (!turns && runnable && counters.running_ns == ledger->counters.running_ns)
        return;
    Slice found = read_counters(ledger, length_ns, counters);
    if (!turns && runnable) { /* it never blocked: the rest was taken from it */
        uint64_t rest_ns = length_ns - found.running_ns - found.preempted_ns;
        found.preempted_ns += rest_ns;
        ledger->counters.ready_ns += rest_ns;
    }
    /* With a single wait in the time, that is the one seen before or the one seen now. */
    if (turns == 1 && runnable && is_placed(ledger))
        ledger->slice.length_ns += take_long_wait(&found);
    uint64_t present_wait_ns = !turns && stays ? take_long_wait(&found) : 0;
    add_polled_time(ledger, found);
    if (!sighting)
        return;
    ledger->slice.length_ns += present_wait_ns;
    ledger->place = *sighting;
    add_sighting(ledger, 0, true);
    if (!stays)
        ledger->place = (Sighting){};
}

void ledger_poll_sample(Ledger *ledger, uint64_t now_ns, uint64_t weight_ns, unsigned cpu) {
    ledger->sampled_ns += growth(ledger_accounted_ns(ledger), now_ns, weight_ns);
    ledger->cpu = cpu;
}

void ledger_poll_end(Ledger *ledger, uint64_t now_ns) {
    const Slice *last = &ledger->last_poll;
    Slice rest = {.length_ns = now_ns - MIN(ledger_accounted_ns(ledger), now_ns)};
    double scale = (double)rest.length_ns / MAX(last->length_ns, 1);
    uint64_t likely_ns = last->length_ns ? last->running_ns * scale : ledger->sampled_ns + TICK_NS;
    rest.running_ns = MIN(MAX(likely_ns, ledger->sampled_ns), rest.length_ns);
    rest.preempted_ns = MIN(last->preempted_ns * scale, rest.length_ns - rest.running_ns);
    if (is_placed(ledger) && !last->switches)
        ledger->slice.length_ns += take_long_wait(&rest);
    add_polled_time(ledger, rest);
}
