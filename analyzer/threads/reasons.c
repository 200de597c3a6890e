#include "analyzer/threads/reasons.h"

#include "analyzer/threads/code_clues.h"
#include "analyzer/threads/omp_constructs.h"
#include "analyzer/threads/own_code.h"
#include "common/known_names.h"

/* With the functions that wait for each: those that programs call, and those that they end in. */
static const struct {
    const char *name;
    const char *functions[8];
} reason_table[REASON_COUNT] = {
    [REASON_NONE] = {""},
    [REASON_MUTEX] = {"mutex",
                      {"*mutex_lock*", "*mutex_timedlock*", "*mutex_clocklock*", "mtx_lock*",
                       "mtx_timedlock*", "__lll_lock_wait*", "*Mutex::lock*"}},
    [REASON_RWLOCK] = {"rwlock", {"*pthread_rwlock_*", "*RwLock::*"}},
    [REASON_SPINLOCK] = {"spinlock", {"*pthread_spin_lock*"}},
    [REASON_OMP_CRITICAL] = {"omp critical"},
    [REASON_OMP_LOCK] = {"omp lock"},
    [REASON_OMP_ATOMIC] = {"omp atomic"},
    [REASON_OMP_ORDERED] = {"omp ordered"},
    [REASON_BARRIER] = {"barrier",
                        {"*pthread_barrier_wait*", "std::barrier<*", "std::latch::*",
                         "std::__tree_barrier<*", "*Barrier::wait*"}},
    [REASON_OMP_BARRIER] = {"omp barrier"},
    [REASON_OMP_END_BARRIER] = {"omp end barrier"},
    [REASON_OMP_FORK] = {"omp fork"},
    [REASON_OMP_TASKWAIT] = {"omp taskwait"},
    [REASON_OMP_IDLE] = {"omp idle"},
    [REASON_OMP_WAIT] = {"omp wait"},
    [REASON_MPI] = {"MPI"},
    [REASON_MPI_HELPER] = {"MPI helper"},
    [REASON_CONDITION] = {"condition",
                          {"*pthread_cond_wait*", "*pthread_cond_timedwait*",
                           "*pthread_cond_clockwait*", "cnd_wait*", "cnd_timedwait*",
                           "*condition_variable::wait*", "*Condvar::wait*"}},
    [REASON_SEMAPHORE] = {"semaphore",
                          {"*sem_wait*", "*sem_timedwait*", "*sem_clockwait*", "semop*",
                           "*semtimedop*", "std::counting_semaphore<*"}},
    [REASON_JOIN] = {"join",
                     {"*pthread_join*", "*pthread_timedjoin*", "*pthread_clockjoin*", "thrd_join*",
                      "*thread::join*", "*Thread::join*"}},
    [REASON_FUTEX] = {"futex"},
    [REASON_SPIN_LOOP] = {"spin loop"},
    [REASON_YIELD] = {"yield", {"*sched_yield*", "thrd_yield*"}},
    [REASON_SLEEP] = {"sleep"},
    [REASON_IO] = {"I/O"},
    [REASON_CHILD] = {"child process"},
    [REASON_SIGNAL] = {"signal"},
    [REASON_SYSTEM_CALL] = {"system call"},
    [REASON_FAULT] = {"fault or stop"},
    [REASON_UNPLACED] = {"unknown"},
};

static const uint8_t reason_of_cause[BLOCKED_CAUSE_COUNT] = {
    [BLOCKED_UNSEEN] = REASON_UNPLACED,  [BLOCKED_IN_OTHER_CALL] = REASON_SYSTEM_CALL,
    [BLOCKED_IN_FUTEX] = REASON_FUTEX,   [BLOCKED_IN_SLEEP] = REASON_SLEEP,
    [BLOCKED_IN_IO] = REASON_IO,         [BLOCKED_ON_CHILD] = REASON_CHILD,
    [BLOCKED_ON_SIGNAL] = REASON_SIGNAL, [BLOCKED_OUTSIDE_CALL] = REASON_FAULT,
};

typedef struct {
    uint8_t named;   /* by the outermost library function beneath the program's own code */
    uint8_t running; /* if the stack ends here */
    bool at_system_call, truncated;
} StackReason;

struct Reasons {
    StackReason *of_stack;
};

enum { NOT_LOOKED_UP = 0xff };

typedef struct {
    const Experiment *experiment;
    const OwnCode *own;
    CodeClues *clues;
    uint8_t *of_function, *of_callee; /* by Function and by Location; or NOT_LOOKED_UP */
    bool *mpi_modules;
} Classifier;

const char *reason_name(Reason reason) {
    return reason_table[reason].name;
}

static Reason reason_of_name(const char *name) {
    if (is_mpi_function(name))
        return REASON_MPI;
    for (Reason reason = 0; reason < REASON_COUNT; reason++)
        if (name_matches(name, reason_table[reason].functions))
            return reason;
    return REASON_NONE;
}

static Reason function_reason(Classifier *classifier, Id id) {
    const Function *function = &classifier->experiment->functions.at[id];
    if (classifier->of_function[id] == NOT_LOOKED_UP)
        classifier->of_function[id] =
            classifier->mpi_modules[function->module] ? REASON_MPI
            : own_code_has_function(classifier->own, id) && function->file
                ? REASON_NONE
                : reason_of_name(experiment_text(classifier->experiment, function->name));
    return classifier->of_function[id];
}

static Reason callee_reason(Classifier *classifier, Id location) {
    if (classifier->of_callee[location] == NOT_LOOKED_UP) {
        Id callee = code_clues_callee(classifier->clues, location);
        classifier->of_callee[location] =
            function_reason(classifier, classifier->experiment->codes.at[callee].function);
    }
    return classifier->of_callee[location];
}

/* `outer` is what the callers named. Own code beneath them was called back, and is not waiting. */
static Reason location_reason(Classifier *classifier, Id location, Reason outer) {
    const Experiment *experiment = classifier->experiment;
    Reason reason = REASON_NONE;
    for (const Site *site = &experiment->sites.at[experiment->locations.at[location].site];
         site->function; site = &experiment->sites.at[site->inlined_at]) {
        Reason named = function_reason(classifier, site->function);
        if (named)
            reason = named;
        else if (own_code_has_function(classifier->own, site->function) &&
                 experiment->functions.at[site->function].file)
            return reason;
    }
    return outer ? outer : reason;
}

static Reason running_reason(Classifier *classifier, Id location, Reason named,
                             bool at_system_call) {
    if (named == REASON_MPI || named == REASON_YIELD)
        return named;
    if (named == REASON_MPI_HELPER)
        return REASON_NONE;
    if (location_spins(classifier->experiment, location))
        return named ? named : REASON_SPIN_LOOP;
    /* Taking a free lock is work; going to the kernel for it is part of the wait. */
    return at_system_call ? named : REASON_NONE;
}

static StackReason classify(Classifier *classifier, const Stack *stack, StackReason caller) {
    const Experiment *experiment = classifier->experiment;
    const Location *location = &experiment->locations.at[stack->location];
    const Location *call = &experiment->locations.at[experiment->stacks.at[stack->caller].location];
    ModuleType type = experiment->modules.at[location->module].type;
    if (type == MODULE_KERNEL && stack->caller)
        return caller;
    StackReason result = {.truncated = caller.truncated || !stack->location};
    result.named = result.running = construct_reason(location, &result.at_system_call);
    if (result.named)
        return result;

    Reason outer = caller.named;
    if (!outer && call->module != location->module)
        outer = callee_reason(classifier, ID_OF(call, experiment->locations));
    result.named = location_reason(classifier, stack->location, outer);
    if (result.named == REASON_MPI && !caller.named && !result.truncated && stack->caller &&
        !own_code_found(classifier->own, ID_OF(stack, experiment->stacks)))
        result.named = REASON_MPI_HELPER;
    result.at_system_call =
        !own_code_has_function(classifier->own, experiment->sites.at[location->site].function) &&
        location_at_system_call(experiment, stack->location);
    result.running =
        running_reason(classifier, stack->location, result.named, result.at_system_call);
    return result;
}

static uint8_t *lookups_new(size_t count) {
    return memset(g_malloc(count), NOT_LOOKED_UP, count);
}

static void *reasons_build(const Profile *profile) {
    const Experiment *experiment = profile->experiment;
    g_autoptr(CodeClues) clues = code_clues_new(experiment);
    g_autofree uint8_t *of_function = lookups_new(experiment->functions.count);
    g_autofree uint8_t *of_callee = lookups_new(experiment->locations.count);
    g_autofree bool *mpi_modules = g_new0(bool, experiment->modules.count);
    FOR_EACH_RECORD (module, experiment->modules)
        mpi_modules[ID_OF(module, experiment->modules)] =
            is_mpi_library(module_file_name(experiment, module));
    Classifier classifier = {experiment, own_code_of(profile), clues, of_function,
                             of_callee,  mpi_modules};

    Reasons *reasons = g_new(Reasons, 1);
    reasons->of_stack = g_new0(StackReason, experiment->stacks.count);
    FOR_EACH_RECORD (stack, experiment->stacks)
        reasons->of_stack[ID_OF(stack, experiment->stacks)] =
            classify(&classifier, stack, reasons->of_stack[stack->caller]);
    return reasons;
}

static void reasons_free(void *reasons) {
    g_free(((Reasons *)reasons)->of_stack);
    g_free(reasons);
}

const Reasons *reasons_of(const Profile *profile) {
    static const Derived derived = {reasons_build, reasons_free};
    return profile_derived(profile, &derived);
}

Reason reasons_of_running(const Reasons *reasons, Id stack) {
    return reasons->of_stack[stack].running;
}

bool reasons_at_system_call(const Reasons *reasons, Id stack) {
    return reasons->of_stack[stack].at_system_call;
}

Reason reasons_of_blocked(const Reasons *reasons, Id stack, BlockedCause cause) {
    Reason named = reasons->of_stack[stack].named;
    return named ? named : reason_of_cause[cause];
}
