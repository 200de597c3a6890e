/* Exact call counts: answers the agent's questions about what to patch, and reads its counters. */
#include "collector/observer.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "collector/calls/choice.h"
#include "collector/calls/counted_module.h"
#include "collector/calls/plan.h"
#include "collector/preload/preload.h"
#include "common/clock.h"
#include "common/error.h"

/* A starting process waits for each answer, and others tend to start soon after. */
constexpr uint64_t EAGER_POLL_NS = 300 * MICROSECOND_NS;
constexpr uint64_t EAGER_FOR_NS = 30 * MILLISECOND_NS;
constexpr uint64_t POLL_NS = 10 * MILLISECOND_NS;
/* The collector learns of a process's mappings within this time, if it ever does. */
constexpr uint64_t MAPPING_WAIT_NS = SECOND_NS;

enum { FEWEST_STRIPES = 8, MOST_STRIPES = 64 };

/* Where a process keeps a module's detours. */
typedef struct {
    const CountedModule *module;
    uint64_t code, bias;
} Room;

typedef struct {
    Recorder *recorder;
    CallsArea *area;
    Choice *choice;
    GHashTable *modules; /* Id → CountedModule */
    GHashTable *rooms;   /* address → Room */
    unsigned stripe_count;
    uint32_t counter_count, failures;
    uint32_t serial;   /* of the last question that was seen */
    uint64_t asked_ns; /* when that was */
} Calls;

static void *create(Recorder *recorder, Launch *launch, GError **error) {
    if (recorder->options->analysis != ANALYSIS_CALLS || !recorder->live)
        return nullptr;
    const char *obstacle = preload_obstacle(launch);
    if (obstacle) {
        (void)failure(error, "cannot count calls: the program %s", obstacle);
        return nullptr;
    }
    unsigned stripe_count =
        CLAMP(1U << g_bit_storage(2 * g_get_num_processors() - 1), FEWEST_STRIPES, MOST_STRIPES);
    CallsArea *area = preload_share(launch, AREA_CALLS,
                                    sizeof *area + stripe_count * sizeof *area->stripes, error);
    if (!area)
        return nullptr;
    area->collector_pid = getpid();
    area->libraries = recorder->options->counted_modules != nullptr;
    area->stripe_count = stripe_count;
    recorder_run(recorder)->measured |= MEASURED_CALLS;
    Calls calls = {.recorder = recorder,
                   .area = area,
                   .choice = choice_new(recorder->options),
                   .modules = g_hash_table_new_full(nullptr, nullptr, nullptr,
                                                    (GDestroyNotify)counted_module_free),
                   .rooms = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
                   .stripe_count = stripe_count,
                   .asked_ns = clock_now_ns()};
    return g_memdup2(&calls, sizeof calls);
}

static void calls_free(void *state) {
    Calls *calls = state;
    g_hash_table_unref(calls->rooms);
    g_hash_table_unref(calls->modules);
    choice_free(calls->choice);
    preload_unshare(calls->area);
    g_free(calls);
}

static CountedModule *plan_module(Calls *calls, const Mapping *mapping) {
    const char *obstacle = plan_obstacle(mapping->binary);
    GArray *entries =
        obstacle ? g_array_new(false, false, sizeof(Entry)) : plan_entries(mapping->binary);
    choice_filter(calls->choice, mapping->binary, entries);
    if (entries->len >= CALLS_COUNTER_LIMIT - calls->counter_count) {
        obstacle = "the run has over half a million functions; choose some with --function";
        g_array_set_size(entries, 0);
    }
    if (obstacle)
        experiment_note(calls->recorder->experiment, CALLS_NOTE "in %s: %s.", mapping->path,
                        obstacle);
    CountedModule *module = counted_module_new(mapping, entries, calls->counter_count);
    calls->counter_count += entries->len;
    g_hash_table_insert(calls->modules, GUINT_TO_POINTER(mapping->module), module);
    return module;
}

static void answer(Calls *calls, const Mapping *mapping, const CallsQuestion *question) {
    if (!choice_takes_module(calls->choice, mapping->path, question->program) ||
        mapping->path[0] == '[')
        return;
    CountedModule *module = g_hash_table_lookup(calls->modules, GUINT_TO_POINTER(mapping->module));
    if (!module)
        module = plan_module(calls, mapping);
    calls->area->answer.code_size = module->code_size;
    if (!question->room)
        return;
    counted_module_encode(module, mapping->bias, question, &calls->area->answer);
    Room room = {module, question->code, mapping->bias};
    g_hash_table_insert(calls->rooms, GSIZE_TO_POINTER(question->room),
                        g_memdup2(&room, sizeof room));
}

/* The mapping may still be one from before an exec, unless the records are in up to the question.
 */
static void serve(Calls *calls, pid_t asker, uint64_t now_ns) {
    CallsQuestion question = calls->area->question;
    LiveThread *thread = tasks_find(calls->recorder->tasks, asker);
    const Mapping *mapping =
        thread ? address_space_find(thread->process->space, question.code) : nullptr;
    bool known = mapping && mapping->executable;
    if (now_ns < calls->asked_ns + (known ? 0 : MAPPING_WAIT_NS))
        return;
    calls->area->answer.code_size = 0;
    if (known)
        answer(calls, mapping, &question);
    calls->failures += !known;
    calls->area->answered = calls->serial;
    calls->asked_ns = clock_now_ns();
}

static uint64_t tick(void *state, uint64_t now_ns) {
    Calls *calls = state;
    CallsArea *area = calls->area;
    uint32_t asked = area->asked;
    pid_t asker = area->asker;
    if (asker > 0 && kill(asker, 0) != 0 && errno == ESRCH)
        atomic_compare_exchange_strong(&area->asker, &asker, 0);
    if (asked != calls->serial) {
        calls->serial = asked;
        calls->asked_ns = clock_now_ns();
    } else if (asked != area->answered) {
        serve(calls, asker, now_ns);
    }
    uint64_t clock_ns = clock_now_ns();
    return clock_ns + (clock_ns < calls->asked_ns + EAGER_FOR_NS ? EAGER_POLL_NS : POLL_NS);
}

/* Marks the mapping of a module's detours as such, for the unwinder. */
static void record(void *state, LiveThread *thread, const RawRecord *record) {
    Calls *calls = state;
    if (record->kind != RAW_MAP || !record->map.executable)
        return;
    AddressSpace *space = thread->process->space;
    const Room *room = g_hash_table_lookup(calls->rooms, GSIZE_TO_POINTER(record->map.start));
    const Mapping *code = room ? address_space_find(space, room->code) : nullptr;
    const Mapping *found = address_space_find(space, record->map.start);
    if (!code || code->module != room->module->module || !found || found->binary)
        return;
    Mapping mapping = *found;
    mapping.module = room->module->module;
    mapping.bias = room->bias;
    mapping.detours = &room->module->detours;
    address_space_map(space, &mapping);
}

static void flush(void *state, uint64_t, bool last) {
    Calls *calls = state;
    Experiment *experiment = calls->recorder->experiment;
    uint64_t dealt = __atomic_load_n(&calls->area->stripes_dealt, __ATOMIC_RELAXED);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, calls->modules);
    for (void *module; g_hash_table_iter_next(&iterator, nullptr, &module);)
        counted_module_record(module, experiment, calls->area, MIN(dealt, calls->stripe_count),
                              calls->recorder->options->counted_functions != nullptr);
    if (!last)
        return;
    calls->area->closed = true;
    choice_note_unmatched(calls->choice, experiment);
    uint32_t failures = calls->failures + calls->area->failures;
    if (failures)
        experiment_note(experiment,
                        CALLS_NOTE "in every process, so counts are too low: patching failed for "
                                   "%u of their modules. The system may forbid writing to code.",
                        failures);
}

const Observer call_observer = {
    .create = create, .record = record, .tick = tick, .flush = flush, .free = calls_free};
