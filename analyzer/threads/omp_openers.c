#include "analyzer/threads/omp_openers.h"

#include "analyzer/numbering.h"

/* Callers that take turns faster than they are sampled make short turns, and long ones by chance or
 * while their pace is in step with the timer's, which can last for several turns. So a turn is
 * believed if it and those next to it are not short and hardly any nearby is, or if it is very
 * long.
 */
enum { PLAUSIBLE_SAMPLES = 4, CERTAIN_SAMPLES = 200, NEARBY_TURNS = 16, STRAY_SHORT_TURNS = 1 };

/* Successive sightings under one stack. */
typedef struct {
    uint64_t from_ns, to_ns, samples;
    Id under;
} Turn;

typedef struct {
    GArray *turns;
    Id thread;
    Id last_partial;
    bool several_threads, contradicted;
} Opened;

struct OmpOpeners {
    const Experiment *experiment;
    GHashTable *opened; /* by process and function */
};

static void opened_free(void *opened) {
    g_array_unref(((Opened *)opened)->turns);
    g_free(opened);
}

OmpOpeners *omp_openers_new(const Experiment *experiment) {
    OmpOpeners *openers = g_new(OmpOpeners, 1);
    *openers =
        (OmpOpeners){experiment, g_hash_table_new_full(pair_hash, nullptr, nullptr, opened_free)};
    return openers;
}

void omp_openers_free(OmpOpeners *openers) {
    g_hash_table_unref(openers->opened);
    g_free(openers);
}

static void *key_of(const OmpOpeners *openers, Id thread, Id function) {
    return pair_key(function, openers->experiment->threads.at[thread].process);
}

static Opened *find_opened(const OmpOpeners *openers, Id thread, Id function) {
    return g_hash_table_lookup(openers->opened, key_of(openers, thread, function));
}

void omp_openers_add(OmpOpeners *openers, Id thread, Id function, Id under, uint64_t from_ns,
                     uint64_t to_ns, uint64_t samples) {
    Opened *opened = find_opened(openers, thread, function);
    if (!opened) {
        opened = g_new(Opened, 1);
        *opened = (Opened){.turns = g_array_new(false, false, sizeof(Turn)), .thread = thread};
        g_hash_table_insert(openers->opened, key_of(openers, thread, function), opened);
    }
    opened->several_threads |= opened->thread != thread;
    GArray *turns = opened->turns;
    if (!turns->len || g_array_index(turns, Turn, turns->len - 1).under != under)
        g_array_append_vals(turns, &(Turn){.from_ns = from_ns, .under = under}, 1);
    Turn *turn = &g_array_index(turns, Turn, turns->len - 1);
    turn->to_ns = to_ns;
    turn->samples += samples;
}

static bool ends_with(const Stack *stacks, Id whole, Id part) {
    for (; part; part = stacks[part].caller, whole = stacks[whole].caller)
        if (stacks[part].location != stacks[whole].location)
            return false;
    return true;
}

void omp_openers_add_partial(OmpOpeners *openers, Id worker, Id function, Id under) {
    Opened *opened = find_opened(openers, worker, function);
    if (!opened || opened->last_partial == under)
        return;
    opened->last_partial = under;
    opened->several_threads = true;
    opened->contradicted |= !ends_with(openers->experiment->stacks.at,
                                       g_array_index(opened->turns, Turn, 0).under, under);
}

Id omp_openers_thread(const OmpOpeners *openers, Id worker, Id function) {
    const Opened *opened = find_opened(openers, worker, function);
    return opened && !opened->several_threads ? opened->thread : 0;
}

bool omp_openers_know(const OmpOpeners *openers, Id worker, Id function) {
    return find_opened(openers, worker, function);
}

static unsigned short_turns_near(const Turn *turns, unsigned count, unsigned index,
                                 unsigned reach) {
    unsigned found = 0;
    for (unsigned near = index - MIN(index, reach); near <= index + reach && near < count; near++)
        found += turns[near].samples < PLAUSIBLE_SAMPLES;
    return found;
}

static bool is_believed(const Turn *turns, unsigned count, unsigned index) {
    return turns[index].samples >= CERTAIN_SAMPLES ||
           (!short_turns_near(turns, count, index, 1) &&
            short_turns_near(turns, count, index, NEARBY_TURNS) <= STRAY_SHORT_TURNS);
}

Id omp_openers_find(const OmpOpeners *openers, Id worker, Id function, uint64_t time_ns) {
    const Opened *opened = find_opened(openers, worker, function);
    if (!opened || opened->contradicted)
        return 0;
    const Turn *turns = (const Turn *)opened->turns->data;
    unsigned count = opened->turns->len, low = 0;
    if (count == 1 || opened->several_threads)
        return count == 1 ? turns->under : 0;
    for (unsigned high = count - 1; low < high;) {
        unsigned middle = low + (high - low) / 2;
        if (turns[middle].to_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    bool within = !low || time_ns >= turns[low].from_ns;
    return within && is_believed(turns, count, low) ? turns[low].under : 0;
}
