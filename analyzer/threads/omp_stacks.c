#include "analyzer/threads/omp_stacks.h"

#include "common/known_names.h"

/* The state of a walk from a thread's root towards its leaf. */
typedef struct {
    OmpStack so_far;
    Id opened; /* the body of the region that the present call into the runtime opens */
    bool in_runtime;
    bool in_body; /* the runtime called a body, which came back into it by a tail call */
    bool waits;
} Walk;

struct OmpStacks {
    Experiment *experiment;
    OmpFrames *frames;
    uint32_t count;
    Walk *walks;
    OmpStack **finished; /* two for each stack: running and blocked */
};

static void push(OmpStacks *stacks, Walk *walk, Id location) {
    walk->so_far.program =
        experiment_add_stack(stacks->experiment, (Stack){walk->so_far.program, location});
}

static void enter_region(OmpStacks *stacks, Walk *walk, Id function) {
    Experiment *experiment = stacks->experiment;
    OmpStack *so_far = &walk->so_far;
    experiment_add_region(experiment, (Region){function});
    so_far->inner_region = experiment_add_stack(
        experiment, (Stack){so_far->program, region_location(experiment, function)});
    so_far->region = so_far->region ? so_far->region : so_far->inner_region;
    so_far->body = so_far->body ? so_far->body : function;
    so_far->inner_body = function;
    so_far->entered = 0;
}

/* Gives the region that the present call opened a frame, for what happens in it but not under its
 * body. */
static void push_opened_region(OmpStacks *stacks, Walk *walk) {
    if (!walk->opened)
        return;
    enter_region(stacks, walk, walk->opened);
    walk->so_far.program = walk->so_far.inner_region;
    walk->opened = 0;
}

/* libgomp's workers loop: call a body, wait for the region's end, wait for the next region. */
static WorkerPlace worker_place(const Experiment *experiment, Id location) {
    const Module *module = &experiment->modules.at[experiment->locations.at[location].module];
    const Function *function =
        &experiment->functions.at[location_outer_function(experiment, location)];
    if (!name_matches_pattern(module_file_name(experiment, module), "libgomp*") &&
        !name_matches_pattern(experiment_text(experiment, function->name), "gomp_*"))
        return WORKER_SOMEWHERE;
    bool known, at_end = location_follows_callback(experiment, location, &known);
    return !known ? WORKER_SOMEWHERE : at_end ? WORKER_AT_END : WORKER_BETWEEN;
}

static void enter_runtime(OmpStacks *stacks, Walk *walk, Id stack_id) {
    const Experiment *experiment = stacks->experiment;
    Stack stack = experiment->stacks.at[stack_id];
    walk->in_runtime = true;
    walk->so_far.module = experiment->locations.at[stack.location].module;
    if (omp_starts_worker(stacks->frames, stack_id)) {
        walk->so_far.worker = true;
        walk->so_far.program = 0;
        walk->so_far.place = worker_place(experiment, stack.location);
        return;
    }
    const OmpCall *call = omp_call(stacks->frames, experiment->stacks.at[stack.caller].location);
    walk->so_far.construct = call->construct;
    walk->opened = call->region;
    if (call->tail_location)
        push(stacks, walk, call->tail_location);
}

static void descend_runtime(OmpStacks *stacks, Walk *walk, const OmpFrame *frame,
                            Callback callback) {
    OmpStack *so_far = &walk->so_far;
    if (callback == CALLS_BODY) {
        walk->in_body = true;
        so_far->construct = CONSTRUCT_UNKNOWN;
        so_far->place = WORKER_INSIDE;
    }
    if (walk->in_body && frame->construct) {
        push_opened_region(stacks, walk);
        walk->in_body = false;
    }
    /* The entry point names the construct, but for the two halves of a region's opening. */
    if (frame->construct && so_far->construct <= CONSTRUCT_PARALLEL &&
        so_far->construct != CONSTRUCT_END_BARRIER &&
        (!so_far->construct || frame->construct < CONSTRUCT_PARALLEL))
        so_far->construct = frame->construct;
    walk->waits |= frame->waits;
}

static void leave_runtime(OmpStacks *stacks, Walk *walk, Id function, Callback callback) {
    OmpStack *so_far = &walk->so_far;
    bool first = so_far->worker && !so_far->program;
    if (callback == CALLS_BODY && omp_is_body(stacks->frames, function)) {
        enter_region(stacks, walk, function);
    } else {
        push_opened_region(stacks, walk);
        so_far->entered = function;
    }
    if (first) {
        so_far->root = function;
        so_far->place = WORKER_INSIDE;
    }
    so_far->construct = CONSTRUCT_UNKNOWN;
    *walk = (Walk){.so_far = *so_far};
}

static Walk step(OmpStacks *stacks, Id id) {
    Stack stack = stacks->experiment->stacks.at[id];
    Walk walk = stacks->walks[stack.caller];
    const OmpFrame *frame = omp_frame(stacks->frames, stack.location);
    Callback callback =
        omp_frame(stacks->frames, stacks->experiment->stacks.at[stack.caller].location)->callback;
    walk.so_far.truncated |= !stack.location;
    if (!walk.in_runtime && frame->owner == FRAME_RUNTIME)
        enter_runtime(stacks, &walk, id);
    else if (walk.in_runtime && (frame->owner == FRAME_PROGRAM ||
                                 (frame->owner == FRAME_SYSTEM && callback != CALLS_ITSELF)))
        leave_runtime(stacks, &walk, frame->function, callback);
    if (walk.in_runtime)
        descend_runtime(stacks, &walk, frame, callback);
    else
        push(stacks, &walk, stack.location);
    return walk;
}

OmpStacks *omp_stacks_new(Experiment *experiment, OmpFrames *frames) {
    OmpStacks *stacks = g_new(OmpStacks, 1);
    uint32_t count = experiment->stacks.count;
    *stacks = (OmpStacks){experiment, frames, count, g_new0(Walk, count),
                          g_new0(OmpStack *, 2 * (size_t)count)};
    for (Id id = 1; id < count; id++)
        stacks->walks[id] = step(stacks, id);
    return stacks;
}

void omp_stacks_free(OmpStacks *stacks) {
    if (!stacks)
        return;
    for (size_t i = 0; i < 2 * (size_t)stacks->count; i++)
        g_free(stacks->finished[i]);
    g_free(stacks->finished);
    g_free(stacks->walks);
    g_free(stacks);
}

static Construct leaf_construct(const Walk *walk, bool waiting) {
    const OmpStack *so_far = &walk->so_far;
    if (so_far->construct == CONSTRUCT_PARALLEL)
        return CONSTRUCT_END_BARRIER;
    if (!so_far->construct && walk->in_body && waiting) /* what else a body ends in does not wait */
        return CONSTRUCT_BARRIER;
    bool outside_body = so_far->worker && !so_far->root && so_far->place != WORKER_INSIDE;
    return construct_given_waiting(so_far->construct, waiting || outside_body);
}

static OmpStack finish(OmpStacks *stacks, Id id, bool blocked) {
    Experiment *experiment = stacks->experiment;
    Walk walk = stacks->walks[id];
    OmpStack *result = &walk.so_far;
    if (!walk.in_runtime) {
        result->stack = result->program;
        return *result;
    }
    Id leaf = experiment->stacks.at[id].location;
    result->construct =
        leaf_construct(&walk, blocked || walk.waits || location_spins(experiment, leaf));
    result->at_system_call = !blocked && location_at_system_call(experiment, leaf);
    push_opened_region(stacks, &walk);
    Id location =
        construct_location(experiment, result->module, result->construct, result->at_system_call);
    result->stack = experiment_add_stack(experiment, (Stack){result->program, location});
    return *result;
}

const OmpStack *omp_stack(OmpStacks *stacks, Id stack, bool blocked) {
    OmpStack **finished = &stacks->finished[2 * (size_t)stack + blocked];
    if (!*finished) {
        *finished = g_new(OmpStack, 1);
        **finished = finish(stacks, stack, blocked);
    }
    return *finished;
}
