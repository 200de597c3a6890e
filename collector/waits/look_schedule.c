#include "collector/waits/look_schedule.h"

#include "common/clock.h"

constexpr uint64_t FASTEST_GAP_NS = 1 * MILLISECOND_NS;
constexpr uint64_t SLOW_GAP_NS = 8 * MILLISECOND_NS;
constexpr uint64_t TICK_GAP_NS = 50 * MILLISECOND_NS;
constexpr uint64_t TIMER_SLACK_NS = 60 * MICROSECOND_NS;
constexpr uint64_t WAKING_NS = 5 * MICROSECOND_NS;
constexpr uint64_t MEMORY_NS = 300 * MILLISECOND_NS;
/* Savings let many threads that block at once be seen, but a round must not hold up the rings. */
constexpr uint64_t SAVINGS_NS = 40 * MILLISECOND_NS;
constexpr uint64_t LONGEST_ROUND_NS = 2 * MILLISECOND_NS;
constexpr double BRIEF_SHARE_THAT_MATTERS = 0.02;

enum {
    SIGHTINGS_PER_SLOWDOWN = 500,
    COST_PER_MILLE_IF_SPARE = 100, /* of one CPU */
    COST_PER_MILLE_IF_BUSY = 10,
};

LookSchedule look_schedule(uint64_t now_ns) {
    return (LookSchedule){.credit = allowance_full(SAVINGS_NS, now_ns),
                          .random = g_random_int() | 1};
}

/* From half to one and a half times `gap_ns`, so that no periodic program keeps in step. */
static uint64_t jitter(LookSchedule *schedule, uint64_t gap_ns) {
    schedule->random = schedule->random * 1664525 + 1013904223;
    return gap_ns / 2 + (gap_ns * schedule->random >> 32);
}

/* 0 if the collector need not wake for looks. */
static uint64_t wanted_gap_ns(const LookSchedule *schedule, const LedgerBook *book,
                              bool spare_cpu) {
    if (schedule->brief_share < BRIEF_SHARE_THAT_MATTERS || schedule->credit.left_ns <= 0)
        return spare_cpu ? SLOW_GAP_NS : 0;
    /* The less of the time is in brief waits, the fewer looks find one and the less they tell. */
    double rarity = CLAMP(0.25 / schedule->brief_share, 1, 8);
    double gap_ns =
        FASTEST_GAP_NS * rarity * (1 + (double)book->sightings / SIGHTINGS_PER_SLOWDOWN);
    return MIN(gap_ns, SLOW_GAP_NS);
}

static void update_share(double *share, uint64_t *before_ns, uint64_t total_ns,
                         uint64_t elapsed_ns) {
    *share = (*share * MEMORY_NS + (total_ns - *before_ns)) / (MEMORY_NS + elapsed_ns);
    *before_ns = total_ns;
}

/* Polls cannot tell how many threads want a CPU just now. */
static bool has_spare_cpu(const LookSchedule *schedule, const LedgerBook *book, bool polling) {
    double busy = polling ? schedule->running_share + 0.7 : book->runnable;
    return busy < book->experiment->runs.at[1].cpus;
}

uint64_t look_schedule_begin(LookSchedule *schedule, LedgerBook *book, uint64_t now_ns,
                             bool polling) {
    /* Other wakes come when the program has been running, so they are no fair instants. */
    if (schedule->next_ns != NEVER_NS && now_ns < schedule->next_ns)
        return 0;
    schedule->fair_ns = now_ns - MIN(WAKING_NS, now_ns);
    if (schedule->next_ns != NEVER_NS)
        schedule->fair_ns = MIN(schedule->fair_ns, schedule->next_ns + TIMER_SLACK_NS);
    uint64_t elapsed_ns = now_ns - MIN(schedule->credit.earned_until_ns, now_ns);
    update_share(&schedule->brief_share, &schedule->brief_ns, book->brief_ns, elapsed_ns);
    update_share(&schedule->running_share, &schedule->running_ns, book->running_ns, elapsed_ns);
    bool spare_cpu = has_spare_cpu(schedule, book, polling);
    allowance_earn(&schedule->credit, now_ns,
                   spare_cpu ? COST_PER_MILLE_IF_SPARE : COST_PER_MILLE_IF_BUSY);

    uint64_t gap_ns = wanted_gap_ns(schedule, book, spare_cpu);
    book->look_gap_ns = gap_ns ? gap_ns : TICK_GAP_NS;
    schedule->next_ns = gap_ns ? now_ns + jitter(schedule, gap_ns) : NEVER_NS;
    return CLAMP(schedule->credit.left_ns, 0, (int64_t)LONGEST_ROUND_NS);
}

void look_schedule_spend(LookSchedule *schedule, uint64_t spent_ns) {
    schedule->credit.left_ns -= spent_ns;
}
