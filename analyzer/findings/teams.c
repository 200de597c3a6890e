/* Imbalance and barrier-overhead among plain threads. A team is the threads of one process that
 * start together in the same function. */
#include "analyzer/findings/findings.h"

constexpr int TEAM_PERCENT = 10;

typedef struct {
    Id process, entry, thread;
} Teammate;

/* The outermost own function of a whole stack; with `among`, the outermost of those. */
static Id entry_of(const Findings *findings, Id stack, const bool *among) {
    Id entry = 0;
    FOR_EACH_FRAME (frame, findings->selection->profile, stack) {
        if (!frame->location)
            return 0;
        if (among ? among[frame->function]
                  : own_code_has_function(findings->ledger->own, frame->function))
            entry = frame->function;
    }
    return entry;
}

static int compare_teammates(const void *a, const void *b) {
    const Teammate *first = a, *second = b;
    return first->process != second->process ? (int)first->process - (int)second->process
                                             : (int)first->entry - (int)second->entry;
}

/* A main thread belongs to the team whose function it calls. */
static GArray *find_teammates(const Findings *findings) {
    const Experiment *experiment = findings->experiment;
    GArray *teammates = g_array_new(false, false, sizeof(Teammate));
    g_autofree bool *is_entry = g_new0(bool, experiment->functions.count);
    for (int mains = 0; mains <= 1; mains++) {
        FOR_EACH_RECORD (thread, experiment->threads) {
            Teammate mate = {thread->process, 0, ID_OF(thread, experiment->threads)};
            const ThreadLedger *time = &findings->ledger->threads[mate.thread];
            if (thread_is_main(experiment, thread) != mains || time->region_ns)
                continue;
            mate.entry = entry_of(findings, time->main_stack ?: time->barrier_stack,
                                  mains ? is_entry : nullptr);
            if (mate.entry) {
                is_entry[mate.entry] = true;
                g_array_append_val(teammates, mate);
            }
        }
    }
    g_array_sort(teammates, compare_teammates);
    return teammates;
}

typedef struct {
    Id entry, busiest;
    unsigned size;
    uint64_t work_ns, barrier_ns, least_barrier_ns;
    Id barrier_stack;
} Team;

static uint64_t lifetime_ns(const Findings *findings, const Thread *thread) {
    return profile_thread_end_ns(findings->selection->profile,
                                 ID_OF(thread, findings->experiment->threads)) -
           thread->start_ns;
}

static Team sum_team(const Findings *findings, const Teammate *mates, unsigned count) {
    const Experiment *experiment = findings->experiment;
    const ThreadLedger *times = findings->ledger->threads;
    Team team = {.entry = mates->entry, .busiest = mates->thread, .least_barrier_ns = UINT64_MAX};
    for (unsigned i = 0; i < count; i++)
        if (times[mates[i].thread].work_ns > times[team.busiest].work_ns)
            team.busiest = mates[i].thread;
    const Thread *busiest = &experiment->threads.at[team.busiest];
    for (unsigned i = 0; i < count; i++) {
        const Thread *thread = &experiment->threads.at[mates[i].thread];
        const ThreadLedger *time = &times[mates[i].thread];
        uint64_t apart_ns =
            MAX(thread->start_ns, busiest->start_ns) - MIN(thread->start_ns, busiest->start_ns);
        if (!thread_is_main(experiment, thread) && apart_ns > lifetime_ns(findings, busiest) / 10)
            continue;
        team.size++;
        team.work_ns += time->work_ns;
        team.barrier_ns += time->barrier_ns;
        team.least_barrier_ns = MIN(team.least_barrier_ns, time->barrier_ns);
        team.barrier_stack = time->barrier_stack ?: team.barrier_stack;
    }
    return team;
}

static void judge_balance(Findings *findings, const Team *team) {
    const Thread *busiest = &findings->experiment->threads.at[team->busiest];
    const ThreadLedger *time = &findings->ledger->threads[team->busiest];
    unsigned cpus = profile_thread_run(findings->selection->profile, team->busiest)->cpus;
    /* Evening the work out helps only if the busiest thread sets the pace, and CPUs stand idle. */
    uint64_t room_ns = time->work_ns * MIN(team->size, cpus ?: team->size);
    if (time->work_ns + time->barrier_ns < lifetime_ns(findings, busiest) * 0.6 ||
        room_ns < team->work_ns * 1.25 ||
        !findings_notable(findings, room_ns - team->work_ns, TEAM_PERCENT))
        return;
    const Function *entry = &findings->experiment->functions.at[team->entry];
    findings_add(
        findings,
        (Finding){
            .kind = "imbalance",
            .ns = room_ns - team->work_ns,
            .idle = !team->barrier_ns,
            .target = {.function = team->entry,
                       .file = entry->file,
                       .line = entry->line,
                       .view = "threads"},
            .evidence = SENTENCE(findings,
                                 "of the %u threads that run this function, thread %u works for "
                                 "%s, against a mean of %s",
                                 team->size, team->busiest, TIME_TEXT(time->work_ns),
                                 TIME_TEXT((double)team->work_ns / team->size)),
            .advice =
                "split the work more evenly, or let the threads take small pieces from a queue"});
}

/* What even the slowest thread waits is the cost of meeting. */
static void judge_barriers(Findings *findings, const Team *team) {
    uint64_t ns = findings_discount_preemption(findings, team->least_barrier_ns * team->size);
    if (findings_notable(findings, ns, TEAM_PERCENT))
        findings_add(
            findings,
            (Finding){
                .kind = "barrier-overhead",
                .ns = ns,
                .target = findings_at_site(
                    findings, own_code_site(findings->ledger->own, team->barrier_stack), "waits"),
                .evidence = SENTENCE(
                    findings,
                    "each of %u threads waits at least %s at barriers, and works for %s on average",
                    team->size, TIME_TEXT(team->least_barrier_ns),
                    TIME_TEXT((double)team->work_ns / team->size)),
                .advice = "do more work between barriers, in equal parts, so that the threads meet "
                          "less often"});
}

void find_team_problems(Findings *findings) {
    g_autoptr(GArray) teammates = find_teammates(findings);
    for (unsigned first = 0, end = 0; first < teammates->len; first = end) {
        const Teammate *mates = &g_array_index(teammates, Teammate, first);
        while (end < teammates->len &&
               !compare_teammates(mates, &g_array_index(teammates, Teammate, end)))
            end++;
        Team team = sum_team(findings, mates, end - first);
        if (team.size < 2)
            continue;
        judge_balance(findings, &team);
        judge_barriers(findings, &team);
    }
}
