#include "collector/access/loop_stores.h"

#include "collector/access/objects.h"
#include "collector/code/sampled_loop.h"

enum {
    WARM_SAMPLES = 8,  /* in a loop, before it is worth looking into */
    MAX_LEVELS = 3,    /* a sample's own loop and those around it */
    MAX_STORES = 8,    /* of one sample, from the inside out */
    RIVAL_PERIODS = 4, /* a thread that has left no trace for so many samples has left the line */
};

typedef struct {
    uint32_t samples;
    Induction *induction; /* null if it has no stores worth following */
    const TurnAccess *stores[MAX_STORES];
    unsigned count;
} StoringLoop;

struct LoopStores {
    Recorder *recorder;
    Suspects *suspects;
    GHashTable *loops; /* a StoringLoop for each Loop that was sampled */
    GRand *random;
};

typedef struct {
    SeenAccess access;
    LinePlace place;
    uint32_t loop; /* its number */
} FoundStore;

static void storing_loop_free(StoringLoop *loop) {
    induction_free(loop->induction);
    g_free(loop);
}

LoopStores *loop_stores_new(Recorder *recorder, Suspects *suspects) {
    LoopStores *stores = g_new(LoopStores, 1);
    *stores = (LoopStores){
        recorder, suspects,
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)storing_loop_free),
        g_rand_new_with_seed(1)};
    return stores;
}

void loop_stores_free(LoopStores *stores) {
    g_hash_table_unref(stores->loops);
    g_rand_free(stores->random);
    g_free(stores);
}

static bool is_local(const Access *access) {
    return access->base == REGISTER_SP || (access->base == REGISTER_FP && access->displacement < 0);
}

static void choose_stores(StoringLoop *loop, const SampledLoop *at, uint32_t number) {
    g_autoptr(Induction) induction = induction_new(at->graph, at->nest, number);
    for (uint32_t i = 0; induction && i < induction->fixed_store_count; i++) {
        const TurnAccess *store = &induction->fixed_stores[i];
        bool wanted = loop->count < MAX_STORES && !is_local(&store->access);
        for (unsigned earlier = 0; earlier < loop->count; earlier++)
            wanted &= loop->stores[earlier]->address != store->address;
        if (wanted)
            loop->stores[loop->count++] = store;
    }
    if (loop->count)
        loop->induction = g_steal_pointer(&induction);
}

static const StoringLoop *warm(LoopStores *stores, const SampledLoop *at, uint32_t number) {
    StoringLoop *loop = g_hash_table_lookup(stores->loops, &at->nest->loops[number]);
    if (!loop)
        g_hash_table_insert(stores->loops, &at->nest->loops[number], loop = g_new0(StoringLoop, 1));
    if (loop->samples < WARM_SAMPLES && ++loop->samples == WARM_SAMPLES)
        choose_stores(loop, at, number);
    return loop;
}

static LinePlace place_at(const LiveProcess *process, uint64_t address) {
    const Mapping *mapping = address_space_find(process->space, address);
    Object memory = {.address = address};
    if (mapping)
        object_set_shared(&memory, mapping);
    return line_place(&memory, process->id, address);
}

static unsigned find_stores(LoopStores *stores, const SampledLoop *at, uint64_t time_ns,
                            FoundStore found[MAX_STORES]) {
    unsigned count = 0;
    for (uint32_t number = at->number, level = 0; number && level < MAX_LEVELS;
         number = at->nest->loops[number].parent, level++) {
        const StoringLoop *loop = warm(stores, at, number);
        for (unsigned i = 0; i < loop->count && count < MAX_STORES; i++) {
            const TurnAccess *store = loop->stores[i];
            int64_t address;
            if (sampled_loop_evaluate(at, loop->induction, store->address, &address))
                found[count++] =
                    (FoundStore){{at->thread->id, address, store->access.size, true, time_ns},
                                 place_at(at->thread->process, address),
                                 number};
        }
    }
    return count;
}

/* Whether watchpoints saw the loop keep making this very store. */
static bool is_proven(const Suspect *line, const SampledLoop *at, const FoundStore *store) {
    const SeenAccess *access = &store->access;
    SeenStore seen = suspect_steady_store(line, access->thread, access->time_ns);
    return seen.bytes == line_bytes(access->address, access->size) &&
           sampled_loop_at(at, seen.instruction) == store->loop;
}

static Id record_store(Recorder *recorder, const LiveThread *thread, const SeenAccess *access) {
    Id object = objects_find(recorder->objects, thread, access->address, access->time_ns);
    return experiment_add_loop_store(
        recorder->experiment,
        (LoopStore){access->address, thread->id, object, MIN(access->size, UINT8_MAX)});
}

/* A sample is one store's hint, and is linked to at most one; chance shares them out. */
void loop_stores_add_sample(LoopStores *stores, const LiveThread *thread, const RawRecord *record,
                            LinePlace own_place, Sample *sample) {
    SampledLoop at;
    FoundStore found[MAX_STORES];
    unsigned count = sampled_loop_find(stores->recorder, thread, &record->sample, &at)
                         ? find_stores(stores, &at, record->time_ns, found)
                         : 0;
    if (!count)
        return;
    unsigned first = g_rand_int_range(stores->random, 0, count);
    suspects_add_hint(stores->suspects, found[first].place, &found[first].access);

    const FoundStore *chosen = nullptr;
    bool queued = false;
    for (unsigned i = 0; i < count; i++) {
        const FoundStore *store = &found[(first + i) % count];
        Suspect *line = suspects_find(stores->suspects, store->place);
        if (!line || !is_proven(line, &at, store))
            continue;
        suspect_add_access(line, &store->access);
        bool contended = suspect_has_steady_rival(line, thread->id,
                                                  record->time_ns - RIVAL_PERIODS * sample->weight);
        if (!chosen || contended > queued)
            chosen = store, queued = contended;
    }
    if (!chosen)
        return;
    /* A sample on a shared line counts for that line. */
    const Suspect *own_line = suspects_find(stores->suspects, own_place);
    if (own_line && suspect_is_shared(own_line))
        return;
    sample->loop_store = record_store(stores->recorder, thread, &chosen->access);
    if (queued && sample->flags & SAMPLE_WRITE)
        sample->flags |= SAMPLE_QUEUED;
}
