#include "analyzer/threads/omp_frames.h"

#include "analyzer/threads/sole.h"
#include "common/known_names.h"

enum { DEEPEST_RUN = 32 };

struct OmpFrames {
    Experiment *experiment;
    CodeClues *clues;
    OmpFrame *of_location;
    Id *bodies_seen;   /* by Location of the opener: a Function, or SEVERAL */
    GHashTable *calls; /* OmpCall by Location */
};

static const char *const system_libraries[] = {"libc.*", "libc-2*",       "libpthread*",
                                               "ld-*",   "libptu-agent*", nullptr};
static const char *const system_functions[] = {"start_thread", "clone*",        "__clone*",
                                               "syscall",      "*sched_yield*", nullptr};
static const char *const waiting_functions[] = {"*sched_yield*", "__kmp_wait_*", nullptr};

static OmpFrame describe_function(const Experiment *experiment, Id id, FrameOwner module_owner) {
    const char *name = function_source_name(experiment, id);
    OmpFrame frame = {.function = id, .owner = module_owner};
    if (is_openmp_function(name))
        frame.owner = FRAME_RUNTIME;
    else if (name_matches_pattern(name, "omp_get_*")) /* as the program's source names it */
        frame.owner = FRAME_PROGRAM;
    else if (!experiment->functions.at[id].file && name_matches(name, system_functions))
        frame.owner = FRAME_SYSTEM;
    if (frame.owner != FRAME_PROGRAM) {
        frame.construct = construct_of_entry(name);
        frame.waits = name_matches(name, waiting_functions);
    }
    return frame;
}

/* null without a runtime. */
static OmpFrame *describe_locations(const Experiment *experiment) {
    g_autofree uint8_t *owners = g_malloc0(experiment->modules.count);
    FOR_EACH_RECORD (module, experiment->modules) {
        const char *name = module_file_name(experiment, module);
        bool system = module->type == MODULE_KERNEL || module->type == MODULE_VDSO ||
                      name_matches(name, system_libraries);
        owners[ID_OF(module, experiment->modules)] = is_openmp_library(name) ? FRAME_RUNTIME
                                                     : system                ? FRAME_SYSTEM
                                                                             : FRAME_PROGRAM;
    }
    g_autofree OmpFrame *functions = g_new0(OmpFrame, experiment->functions.count);
    bool has_runtime = false;
    FOR_EACH_RECORD (function, experiment->functions) {
        Id id = ID_OF(function, experiment->functions);
        functions[id] = describe_function(experiment, id, owners[function->module]);
        has_runtime |= functions[id].owner == FRAME_RUNTIME;
    }
    if (!has_runtime)
        return nullptr;
    OmpFrame *locations = g_new(OmpFrame, experiment->locations.count);
    for (Id id = 0; id < experiment->locations.count; id++)
        locations[id] = functions[location_outer_function(experiment, id)];
    return locations;
}

const OmpFrame *omp_frame(const OmpFrames *frames, Id location) {
    return &frames->of_location[location];
}

static const OmpFrame *frame_of_stack(const OmpFrames *frames, Id stack) {
    return omp_frame(frames, frames->experiment->stacks.at[stack].location);
}

static bool stack_is_in(const OmpFrames *frames, Id stack, const char *pattern) {
    return name_matches_pattern(
        function_source_name(frames->experiment, frame_of_stack(frames, stack)->function), pattern);
}

static bool is_in_loader(const Experiment *experiment, Id stack) {
    Id module = experiment->locations.at[experiment->stacks.at[stack].location].module;
    return name_matches_pattern(module_file_name(experiment, &experiment->modules.at[module]),
                                "ld-*");
}

bool omp_starts_worker(const OmpFrames *frames, Id stack) {
    const Stack *stacks = frames->experiment->stacks.at;
    const OmpFrame *frame = frame_of_stack(frames, stack);
    if (frame->owner != FRAME_RUNTIME || frame->construct || !stacks[stack].caller)
        return false;
    /* The C library starts a thread in a few frames; the loader runs the runtime's constructor. */
    unsigned depth = 0;
    for (Id caller = stacks[stack].caller; caller; caller = stacks[caller].caller)
        if (frame_of_stack(frames, caller)->owner != FRAME_SYSTEM || ++depth > 3 ||
            is_in_loader(frames->experiment, caller))
            return false;
    return true;
}

bool omp_is_body(const OmpFrames *frames, Id function) {
    return frames->experiment->functions.at[function].flags &
           (FUNCTION_OUTLINED | FUNCTION_UNNAMED);
}

/* libgomp calls a body from the entry point or the worker's loop; libomp from one exported
 * function, through a wrapper if the program was compiled for libgomp. */
static bool runs_bodies(const OmpFrames *frames, Id stack) {
    return frame_of_stack(frames, stack)->construct == CONSTRUCT_PARALLEL ||
           omp_starts_worker(frames, stack) ||
           stack_is_in(frames, stack, "__kmp_invoke_microtask") ||
           (!frame_of_stack(frames, stack)->construct &&
            stack_is_in(frames, frames->experiment->stacks.at[stack].caller,
                        "__kmp_invoke_microtask"));
}

/* The Location that opened the region whose body `stack` calls; 0 if it left no frame. */
static Id find_opener(const OmpFrames *frames, Id stack) {
    const Stack *stacks = frames->experiment->stacks.at;
    unsigned entries = 0;
    for (unsigned depth = 0; depth < DEEPEST_RUN; depth++, stack = stacks[stack].caller) {
        const OmpFrame *frame = frame_of_stack(frames, stack);
        if (frame->owner != FRAME_RUNTIME)
            return frame->owner == FRAME_PROGRAM && entries <= 1 ? stacks[stack].location : 0;
        entries += frame->construct == CONSTRUCT_PARALLEL;
    }
    return 0;
}

static void learn_callback(OmpFrames *frames, const Stack *stack) {
    OmpFrame *caller = &frames->of_location[frames->experiment->stacks.at[stack->caller].location];
    const OmpFrame *callee = omp_frame(frames, stack->location);
    if (caller->owner != FRAME_RUNTIME)
        return;
    if (stack_is_in(frames, stack->caller, "__kmp_invoke_microtask"))
        caller->callback = CALLS_BODY;
    /* The runtime's own calls to other libraries go through its PLT. */
    if (callee->owner != FRAME_PROGRAM ||
        frames->experiment->functions.at[callee->function].flags & FUNCTION_PLT)
        return;
    caller->callback = runs_bodies(frames, stack->caller) ? CALLS_BODY : CALLS_PROGRAM;
    Id opener = find_opener(frames, stack->caller);
    if (caller->callback == CALLS_BODY && opener && omp_is_body(frames, callee->function))
        sole_note(&frames->bodies_seen[opener], callee->function);
}

/* GOMP_parallel() starts the team, calls the body, and then ends the region. */
static void split_entry_points(OmpFrames *frames) {
    const Experiment *experiment = frames->experiment;
    g_autofree uint64_t *body_calls = g_new0(uint64_t, experiment->functions.count);
    FOR_EACH_RECORD (location, experiment->locations) {
        const OmpFrame *frame = omp_frame(frames, ID_OF(location, experiment->locations));
        if (frame->callback == CALLS_BODY)
            body_calls[frame->function] = location->address;
    }
    FOR_EACH_RECORD (location, experiment->locations) {
        OmpFrame *frame = &frames->of_location[ID_OF(location, experiment->locations)];
        uint64_t body_call = body_calls[frame->function];
        if (frame->construct == CONSTRUCT_PARALLEL &&
            (!body_call || location->address <= body_call) &&
            name_matches_pattern(function_source_name(experiment, frame->function), "GOMP_*"))
            frame->construct = CONSTRUCT_FORK;
    }
}

OmpFrames *omp_frames_new(Experiment *experiment) {
    OmpFrame *locations = describe_locations(experiment);
    if (!locations)
        return nullptr;
    OmpFrames *frames = g_new(OmpFrames, 1);
    *frames = (OmpFrames){experiment, code_clues_new(experiment), locations,
                          g_new0(Id, experiment->locations.count),
                          g_hash_table_new_full(nullptr, nullptr, nullptr, g_free)};
    FOR_EACH_RECORD (stack, experiment->stacks)
        learn_callback(frames, stack);
    split_entry_points(frames);
    return frames;
}

void omp_frames_free(OmpFrames *frames) {
    if (!frames)
        return;
    code_clues_free(frames->clues);
    g_free(frames->of_location);
    g_free(frames->bodies_seen);
    g_hash_table_unref(frames->calls);
    g_free(frames);
}

static Construct construct_of_code(const Experiment *experiment, Id code) {
    return construct_of_entry(
        function_source_name(experiment, experiment->codes.at[code].function));
}

/* For a body that was never sampled in the thread that opened it. */
static Id region_by_code(OmpFrames *frames, Id opener) {
    Experiment *experiment = frames->experiment;
    Id passed = code_clues_passed_body(frames->clues, opener);
    Site site = experiment->sites.at[experiment->locations.at[opener].site];
    if (passed || !site.function)
        return passed;
    Function function = experiment->functions.at[site.function];
    return experiment_add_function(experiment, (Function){function.module, function.name, site.file,
                                                          site.line, FUNCTION_OUTLINED});
}

/* gcc may give the call that opens a region the line of what came before it. */
static void move_to_directive(Experiment *experiment, Id opener, Id body_id) {
    Function body = experiment->functions.at[body_id];
    for (Id id = experiment->locations.at[opener].site; id && body.line;
         id = experiment->sites.at[id].inlined_at) {
        Site site = experiment->sites.at[id];
        if (experiment->functions.at[site.function].name != body.name)
            continue;
        Id moved = experiment_add_site(
            experiment, (Site){site.function, body.file, body.line, site.inlined_at});
        experiment_amend_location(experiment, opener)->site = moved;
        return;
    }
}

static OmpCall describe_call(OmpFrames *frames, Id location) {
    Experiment *experiment = frames->experiment;
    Id callee = code_clues_callee(frames->clues, location), opener = location;
    OmpCall call = {.construct = construct_of_code(experiment, callee)};
    if (!call.construct && callee) {
        Location from = {};
        callee = code_clues_tail_call(frames->clues, callee, &from);
        call.construct = construct_of_code(experiment, callee);
        if (call.construct && from.site)
            call.tail_location = experiment_add_location(experiment, from);
        opener = call.tail_location;
    }
    if (opener && call.construct == CONSTRUCT_BARRIER &&
        name_matches_pattern(
            function_source_name(experiment, experiment->codes.at[callee].function), "GOMP_*") &&
        experiment->locations.at[opener].site) {
        Id site = experiment_add_site(experiment, code_clues_barrier_site(frames->clues, opener));
        experiment_amend_location(experiment, opener)->site = site;
    }
    Id seen = frames->bodies_seen[location];
    if (seen && !call.construct)
        call.construct = CONSTRUCT_PARALLEL;
    if (seen)
        call.region = sole_id(seen);
    else if (call.construct == CONSTRUCT_PARALLEL)
        call.region = region_by_code(frames, opener);
    if (call.region && construct_of_code(experiment, callee) == CONSTRUCT_PARALLEL)
        move_to_directive(experiment, opener, call.region);
    return call;
}

const OmpCall *omp_call(OmpFrames *frames, Id location) {
    OmpCall *call = g_hash_table_lookup(frames->calls, GUINT_TO_POINTER(location));
    if (!call) {
        call = g_new(OmpCall, 1);
        *call = describe_call(frames, location);
        g_hash_table_insert(frames->calls, GUINT_TO_POINTER(location), call);
    }
    return call;
}
