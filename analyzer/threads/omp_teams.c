#include "analyzer/threads/omp_teams.h"

#include "analyzer/threads/omp_openers.h"
#include "analyzer/threads/sole.h"
#include "common/arithmetic.h"
#include "common/clock.h"

/* The odds of what should not happen but might, as near the edge of a region. */
constexpr double UNLIKELY = 0.01;
enum { NEIGHBOURS = 4, MOST_MOMENTS_OF_A_WAIT = 64 };

/* A sample or a wait of an opener. */
typedef struct {
    uint64_t from_ns, to_ns;
    const OmpStack *stack;
} Moment;

/* A thread's time in a region that is in no other. */
typedef struct {
    Id body;
    uint64_t ns;
} RegionTime;

typedef struct {
    GHashTable *regions; /* RegionTime by body */
    RegionTime *latest;
    bool opens;
    GArray *moments; /* of a thread that opens regions, in order of time */
    Id opener;       /* of a worker: a Thread, or SEVERAL */
    Id region;       /* of a worker: the Function of the body that it ran, or SEVERAL */
    Id root;         /* of a worker: what it last began with... */
    unsigned streak; /* ...and how often in a row */
    uint32_t draws;
} Teammate;

struct OmpTeams {
    const Experiment *experiment;
    OmpStacks *stacks;
    OmpOpeners *openers;
    Teammate *members;   /* by Thread */
    Id *process_openers; /* by Process: a Thread, or SEVERAL */
    Id *usual_regions;   /* by Function that the runtime calls: a body's Function, or SEVERAL */
    bool *outermost;     /* by Function: the body of a region that is in no other */
};

/* `ns` of a thread's time within the moment. */
typedef void MomentVisitor(OmpTeams *teams, Id thread, Moment moment, uint64_t ns);

static void visit_moments(OmpTeams *teams, MomentVisitor *visit) {
    const Experiment *experiment = teams->experiment;
    bool is_time = experiment->events.count > 1 && experiment->events.at[1].type == EVENT_TIME;
    FOR_EACH_RECORD (sample, experiment->samples)
        if (sample->event == 1)
            visit(teams, sample->thread,
                  (Moment){sample->time_ns, sample->time_ns,
                           omp_stack(teams->stacks, sample->stack, false)},
                  is_time ? sample->weight : MILLISECOND_NS);
    FOR_EACH_RECORD (wait, experiment->waits)
        visit(teams, wait->thread,
              (Moment){wait->start_ns, wait->start_ns + wait->length_ns,
                       omp_stack(teams->stacks, wait->stack, true)},
              wait->blocked_ns);
}

static RegionTime *region_time(OmpTeams *teams, Id thread, Id body) {
    Teammate *member = &teams->members[thread];
    if (member->latest && member->latest->body == body)
        return member->latest;
    if (!member->regions)
        member->regions = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    member->latest = g_hash_table_lookup(member->regions, GUINT_TO_POINTER(body));
    if (!member->latest) {
        member->latest = g_memdup2(&(RegionTime){.body = body}, sizeof(RegionTime));
        g_hash_table_insert(member->regions, GUINT_TO_POINTER(body), member->latest);
    }
    return member->latest;
}

static void count_moment(OmpTeams *teams, Id thread, Moment moment, uint64_t ns) {
    const OmpStack *stack = moment.stack;
    if (!stack->body)
        return;
    if (stack->entered)
        sole_note(&teams->usual_regions[stack->entered], stack->inner_body);
    teams->members[thread].opens |= !stack->worker;
    region_time(teams, thread, stack->body)->ns += ns;
}

/* Short waits that were summed become as many instants as samples of that time would be. */
static void keep_moment(OmpTeams *teams, Id thread, Moment moment, uint64_t ns) {
    GArray *moments = teams->members[thread].moments;
    uint64_t length_ns = moment.to_ns - moment.from_ns;
    if (moments && ns >= length_ns)
        g_array_append_val(moments, moment);
    if (!moments || ns >= length_ns || !moment.stack->stack)
        return;
    uint64_t count = MIN((ns + MILLISECOND_NS / 2) / MILLISECOND_NS, MOST_MOMENTS_OF_A_WAIT);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t time_ns = moment.from_ns + length_ns / count * i + length_ns / count / 2;
        g_array_append_vals(moments, &(Moment){time_ns, time_ns, moment.stack}, 1);
    }
}

static int compare_moments(const void *a, const void *b) {
    const Moment *first = a, *second = b;
    return ORDER(first->to_ns, second->to_ns);
}

static void learn_opening(OmpTeams *teams, Id thread, const Moment *moment, Id region, Id body) {
    const Experiment *experiment = teams->experiment;
    Id caller = experiment->stacks.at[region].caller;
    if (caller && !moment->stack->truncated) /* that would only contradict the whole stacks */
        omp_openers_add(teams->openers, thread, body, caller, moment->from_ns, moment->to_ns,
                        MAX((moment->to_ns - moment->from_ns) / MILLISECOND_NS, 1));
}

static void learn_opener(OmpTeams *teams, Id thread) {
    const Experiment *experiment = teams->experiment;
    GArray *moments = teams->members[thread].moments;
    g_array_sort(moments, compare_moments);
    sole_note(&teams->process_openers[experiment->threads.at[thread].process], thread);
    for (unsigned i = 0; i < moments->len; i++) {
        const Moment *moment = &g_array_index(moments, Moment, i);
        learn_opening(teams, thread, moment, moment->stack->region, moment->stack->body);
        if (moment->stack->inner_region != moment->stack->region)
            learn_opening(teams, thread, moment, moment->stack->inner_region,
                          moment->stack->inner_body);
        teams->outermost[moment->stack->body] = true;
    }
}

static void learn_worker(OmpTeams *teams, Id thread, Moment moment, uint64_t) {
    const Experiment *experiment = teams->experiment;
    const OmpStack *stack = moment.stack;
    if (!stack->root)
        return;
    Teammate *member = &teams->members[thread];
    Id body = stack->body == stack->root ? stack->root : sole_id(teams->usual_regions[stack->root]);
    if (body != member->root)
        sole_note(&member->opener, omp_openers_thread(teams->openers, thread, body));
    sole_note(&member->region, body);
    member->root = body;
    Id nested_caller = experiment->stacks.at[stack->inner_region].caller;
    if (nested_caller)
        omp_openers_add_partial(teams->openers, thread, stack->inner_body, nested_caller);
}

OmpTeams *omp_teams_new(const Experiment *experiment, OmpStacks *stacks) {
    OmpTeams *teams = g_new(OmpTeams, 1);
    *teams = (OmpTeams){.experiment = experiment,
                        .stacks = stacks,
                        .openers = omp_openers_new(experiment),
                        .members = g_new0(Teammate, experiment->threads.count),
                        .process_openers = g_new0(Id, experiment->processes.count),
                        .usual_regions = g_new0(Id, experiment->functions.count),
                        .outermost = g_new0(bool, experiment->functions.count)};
    visit_moments(teams, count_moment);
    for (Teammate *member = teams->members; member < teams->members + experiment->threads.count;
         member++)
        if (member->opens)
            member->moments = g_array_new(false, false, sizeof(Moment));
    visit_moments(teams, keep_moment);
    for (Id thread = 1; thread < experiment->threads.count; thread++)
        if (teams->members[thread].moments)
            learn_opener(teams, thread);
    visit_moments(teams, learn_worker);
    return teams;
}

void omp_teams_free(OmpTeams *teams) {
    if (!teams)
        return;
    for (Id thread = 0; thread < teams->experiment->threads.count; thread++) {
        g_clear_pointer(&teams->members[thread].moments, g_array_unref);
        g_clear_pointer(&teams->members[thread].regions, g_hash_table_unref);
    }
    omp_openers_free(teams->openers);
    g_free(teams->members);
    g_free(teams->usual_regions);
    g_free(teams->process_openers);
    g_free(teams->outermost);
    g_free(teams);
}

static Id opener_of(const OmpTeams *teams, Id worker) {
    Id opener = sole_id(teams->members[worker].opener);
    return opener ? opener
                  : sole_id(teams->process_openers[teams->experiment->threads.at[worker].process]);
}

/* The opener's moments on both sides of a time, the nearest first. */
typedef struct {
    const Moment *at[2 * NEIGHBOURS];
    unsigned count;
} Neighbours;

static Neighbours find_neighbours(const OmpTeams *teams, Id opener, uint64_t time_ns) {
    Neighbours neighbours = {.count = 0};
    const GArray *array = teams->members[opener].moments;
    if (!array)
        return neighbours;
    const Moment *moments = (const Moment *)array->data;
    size_t after = 0;
    for (size_t high = array->len; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (moments[middle].to_ns < time_ns)
            after = middle + 1;
        else
            high = middle;
    }
    /* It may have been blocked just then, in a wait that instants of summed waits lie within. */
    for (size_t at = after; at < MIN(after + 4 * NEIGHBOURS, array->len); at++)
        if (moments[at].from_ns < time_ns)
            return (Neighbours){{&moments[at]}, 1};
    for (size_t before = after;
         neighbours.count < 2 * NEIGHBOURS && (before || after < array->len);) {
        bool earlier = before && (after == array->len || time_ns - moments[before - 1].to_ns <
                                                             moments[after].from_ns - time_ns);
        neighbours.at[neighbours.count++] = earlier ? &moments[--before] : &moments[after++];
    }
    return neighbours;
}

Id omp_teams_caller(const OmpTeams *teams, Id worker, Id function, uint64_t time_ns) {
    return omp_openers_find(teams->openers, worker, function, time_ns);
}

/* The opener tells in two ways: where it ran the same function itself, and where it is now. The
 * second counts for more only if the worker is at it for longer than a few samples. */
Id omp_teams_region(OmpTeams *teams, Id worker, Id function, uint64_t time_ns) {
    Teammate *member = &teams->members[worker];
    member->streak = member->root == function ? member->streak + 1 : 0;
    member->root = function;
    Id usual = sole_id(teams->usual_regions[function]), present = 0;
    Neighbours neighbours = find_neighbours(teams, opener_of(teams, worker), time_ns);
    for (unsigned i = 0; i < neighbours.count; i++) {
        Id outer = neighbours.at[i]->stack->body;
        if (usual && (usual == outer || usual == neighbours.at[i]->stack->inner_body))
            return usual;
        sole_note(&present, outer);
    }
    return usual && (member->streak < NEIGHBOURS || !sole_id(present)) ? usual : sole_id(present);
}

/* The odds that a worker waits at `place` while its opener is at `stack`. */
static double odds_of_waiting(OmpTeams *teams, Id worker, Id opener, WorkerPlace place,
                              const OmpStack *stack) {
    if (!stack->region || stack->construct == CONSTRUCT_FORK)
        return place == WORKER_SOMEWHERE || place == WORKER_BETWEEN ? 1
               : stack->region                                      ? UNLIKELY * UNLIKELY
                                                                    : 0;
    if (place == WORKER_INSIDE || place == WORKER_BETWEEN)
        return place == WORKER_INSIDE ? 1 : UNLIKELY;
    /* As much of the region's time as the worker was not seen in it. */
    double missing = 1 - (double)region_time(teams, worker, stack->body)->ns /
                             MAX(region_time(teams, opener, stack->body)->ns, 1);
    return MAX(missing, UNLIKELY);
}

const OmpStack *omp_teams_awaited(OmpTeams *teams, Id worker, WorkerPlace place, uint64_t time_ns) {
    Id opener = opener_of(teams, worker);
    Neighbours neighbours = find_neighbours(teams, opener, time_ns);
    teams->members[worker].root = 0;
    double odds[2 * NEIGHBOURS], sum = 0;
    for (unsigned i = 0; i < neighbours.count; i++)
        sum += odds[i] =
            odds_of_waiting(teams, worker, opener, place, neighbours.at[i]->stack) / (i + 1);
    /* Steps of the golden ratio cover [0, 1) evenly, and the same way in every report. */
    double draw = sum * (teams->members[worker].draws += 0x9e3779b9) / 0x1p32;
    for (unsigned i = 0; i < neighbours.count; i++)
        if ((draw -= odds[i]) < 0)
            return neighbours.at[i]->stack;
    return nullptr;
}

Id omp_teams_nested_region(const OmpTeams *teams, Id worker) {
    Id region = sole_id(teams->members[worker].region);
    return omp_openers_know(teams->openers, worker, region) && !teams->outermost[region] ? region
                                                                                         : 0;
}
