#include "analyzer/threads/openmp.h"

#include "analyzer/numbering.h"
#include "analyzer/threads/omp_teams.h"
#include "common/arithmetic.h"
#include "common/clock.h"

/* A worker's wait outlasts many things that its opener does, so it is divided into pieces. */
enum { MOST_PIECES = 1 << 18 };

typedef struct {
    Id caller, result;
} Graft;

typedef struct {
    Experiment *experiment;
    OmpStacks *stacks;
    OmpTeams *teams;
    GHashTable *grafts; /* the Stack that each caller and worker's stack make together */
    GArray *path;
    /* These spare most samples a lookup. */
    GArray *latest_grafts; /* a Graft for each worker's stack */
    Id *region_locations;  /* by Function */
    Id leaves[CONSTRUCT_COUNT][2];
} Rewriter;

static Id graft_anew(Rewriter *rewriter, Id caller, Id stack) {
    Id result = 0;
    g_array_set_size(rewriter->path, 0);
    for (; stack; stack = rewriter->experiment->stacks.at[stack].caller) {
        result = GPOINTER_TO_UINT(g_hash_table_lookup(rewriter->grafts, pair_key(caller, stack)));
        if (result)
            break;
        g_array_append_val(rewriter->path, stack);
    }
    result = result ? result : caller;
    for (unsigned i = rewriter->path->len; i--;) {
        Id node = g_array_index(rewriter->path, Id, i);
        result = experiment_add_stack(
            rewriter->experiment, (Stack){result, rewriter->experiment->stacks.at[node].location});
        g_hash_table_insert(rewriter->grafts, pair_key(caller, node), GUINT_TO_POINTER(result));
    }
    return result;
}

/* `stack`, with `caller` beneath its root. */
static Id graft(Rewriter *rewriter, Id caller, Id stack) {
    if (!caller)
        return stack;
    if (stack >= rewriter->latest_grafts->len)
        g_array_set_size(rewriter->latest_grafts, stack + 1);
    Graft *latest = &g_array_index(rewriter->latest_grafts, Graft, stack);
    if (latest->caller != caller)
        *latest = (Graft){caller, graft_anew(rewriter, caller, stack)};
    return latest->result;
}

static Id without_kernel(const Experiment *experiment, Id stack) {
    while (experiment->modules
               .at[experiment->locations.at[experiment->stacks.at[stack].location].module]
               .type == MODULE_KERNEL)
        stack = experiment->stacks.at[stack].caller;
    return stack;
}

static Id wait_under(Rewriter *rewriter, Id caller, const OmpStack *worker, Construct construct) {
    Experiment *experiment = rewriter->experiment;
    Id *leaf = &rewriter->leaves[construct][worker->at_system_call];
    if (!*leaf || experiment->locations.at[*leaf].module != worker->module)
        *leaf = construct_location(experiment, worker->module, construct, worker->at_system_call);
    return experiment_add_stack(experiment, (Stack){caller, *leaf});
}

/* A frame for the region with the body `function`, under its opener if that is certain. */
static Id place_region(Rewriter *rewriter, Id thread, Id function, uint64_t time_ns) {
    if (!function)
        return 0;
    Id *location = &rewriter->region_locations[function];
    if (!*location)
        *location = region_location(rewriter->experiment, function);
    Id caller = omp_teams_caller(rewriter->teams, thread, function, time_ns);
    return experiment_add_stack(rewriter->experiment, (Stack){caller, *location});
}

/* For a worker with none of the program's frames. */
static Id place_waiting_worker(Rewriter *rewriter, Id thread, const OmpStack *worker,
                               uint64_t time_ns) {
    const OmpStack *opener = omp_teams_awaited(rewriter->teams, thread, worker->place, time_ns);
    Id function =
        worker->place == WORKER_AT_END ? omp_teams_nested_region(rewriter->teams, thread) : 0;
    if (!function && opener)
        function = opener->body;
    Id region = place_region(rewriter, thread, function, time_ns);
    if (worker->place == WORKER_INSIDE)
        return graft(rewriter, region, worker->stack);
    if (worker->place == WORKER_AT_END)
        return wait_under(rewriter, region, worker, CONSTRUCT_END_BARRIER);
    if (!opener)
        return wait_under(rewriter, 0, worker,
                          worker->place == WORKER_BETWEEN ? CONSTRUCT_IDLE : CONSTRUCT_WAIT);
    if (!region)
        return wait_under(rewriter, without_kernel(rewriter->experiment, opener->program), worker,
                          CONSTRUCT_IDLE);
    return wait_under(rewriter, region, worker,
                      opener->construct == CONSTRUCT_FORK ? CONSTRUCT_FORK
                      : worker->place == WORKER_BETWEEN   ? CONSTRUCT_IDLE
                                                          : CONSTRUCT_END_BARRIER);
}

static Id rewrite(Rewriter *rewriter, Id thread, const OmpStack *stack, uint64_t time_ns) {
    if (!stack->worker)
        return stack->stack;
    if (!stack->root)
        return place_waiting_worker(rewriter, thread, stack, time_ns);
    OmpTeams *teams = rewriter->teams;
    Id caller = stack->body == stack->root
                    ? omp_teams_caller(teams, thread, stack->root, time_ns)
                    : place_region(rewriter, thread,
                                   omp_teams_region(teams, thread, stack->root, time_ns), time_ns);
    return graft(rewriter, caller, stack->stack);
}

/* The first piece takes the wait's place, and the others are added. */
static void rewrite_wait(Rewriter *rewriter, Id id, uint64_t piece_ns) {
    Experiment *experiment = rewriter->experiment;
    const Wait whole = experiment->waits.at[id];
    const OmpStack *stack = omp_stack(rewriter->stacks, whole.stack, true);
    uint64_t count = stack->worker ? whole.blocked_ns / piece_ns + 1 : 1;
    for (uint64_t i = 0; i < count; i++) {
        Wait piece = whole;
        piece.start_ns += part_of(whole.length_ns, i, count);
        piece.length_ns =
            part_of(whole.length_ns, i + 1, count) - part_of(whole.length_ns, i, count);
        piece.blocked_ns =
            part_of(whole.blocked_ns, i + 1, count) - part_of(whole.blocked_ns, i, count);
        piece.stack = rewrite(rewriter, whole.thread, stack, piece.start_ns + piece.length_ns / 2);
        Wait *last = &experiment->waits.at[id];
        if (!i) {
            *last = piece;
        } else if (last->stack == piece.stack) {
            last->length_ns += piece.length_ns;
            last->blocked_ns += piece.blocked_ns;
        } else {
            id = experiment_add_wait(experiment, piece);
        }
    }
}

static void rewrite_waits(Rewriter *rewriter) {
    Experiment *experiment = rewriter->experiment;
    uint64_t piece_ns = MILLISECOND_NS;
    FOR_EACH_RECORD (wait, experiment->waits)
        if (omp_stack(rewriter->stacks, wait->stack, true)->worker)
            piece_ns += MIN(wait->blocked_ns / MOST_PIECES, UINT64_MAX - piece_ns);
    for (Id id = 1, count = experiment->waits.count; id < count; id++)
        rewrite_wait(rewriter, id, piece_ns);
}

void openmp_rewrite_stacks(Experiment *experiment) {
    g_autoptr(OmpFrames) frames = omp_frames_new(experiment);
    if (!frames)
        return;
    g_autoptr(OmpStacks) stacks = omp_stacks_new(experiment, frames);
    g_autoptr(OmpTeams) teams = omp_teams_new(experiment, stacks);
    g_autoptr(GHashTable) grafts = g_hash_table_new(pair_hash, nullptr);
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(Id));
    g_autoptr(GArray) latest_grafts = g_array_new(false, true, sizeof(Graft));
    g_autofree Id *region_locations = g_new0(Id, experiment->functions.count);
    Rewriter rewriter = {experiment,
                         stacks,
                         teams,
                         grafts,
                         path,
                         latest_grafts,
                         .region_locations = region_locations};
    FOR_EACH_RECORD (sample, experiment->samples)
        sample->stack = rewrite(&rewriter, sample->thread, omp_stack(stacks, sample->stack, false),
                                sample->time_ns);
    rewrite_waits(&rewriter);
}
