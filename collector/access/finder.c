#include "collector/access/finder.h"

typedef struct {
    uint64_t address;
    Id module;
    Stop stop;
} PlanKey;

struct AccessFinder {
    Graphs *graphs;
    GHashTable *plans; /* a Plan for each PlanKey */
};

static guint plan_key_hash(const void *data) {
    const PlanKey *key = data;
    return g_int64_hash(&key->address) + key->module * 1000003;
}

static gboolean plan_key_equal(const void *left, const void *right) {
    return memcmp(left, right, sizeof(PlanKey)) == 0;
}

AccessFinder *access_finder_new(Graphs *graphs) {
    AccessFinder *finder = g_new(AccessFinder, 1);
    finder->graphs = graphs;
    finder->plans = g_hash_table_new_full(plan_key_hash, plan_key_equal, g_free, g_free);
    return finder;
}

void access_finder_free(AccessFinder *finder) {
    if (!finder)
        return;
    g_hash_table_unref(finder->plans);
    g_free(finder);
}

FoundAccess access_finder_find(AccessFinder *finder, const LiveProcess *process, uint64_t ip,
                               const Snapshot *snapshot, Stop stop) {
    const Mapping *mapping = address_space_find(process->space, ip);
    if (!mapping || !mapping->binary)
        return (FoundAccess){.instruction = ip};
    PlanKey key = {ip - mapping->bias, mapping->module, stop};
    Plan *plan = g_hash_table_lookup(finder->plans, &key);
    if (!plan) {
        const FlowGraph *graph = graphs_find(finder->graphs, mapping->binary, key.address);
        plan = plan_new(graph, key.address, stop);
        g_hash_table_insert(finder->plans, g_memdup2(&key, sizeof key), plan);
    }
    return plan_follow(plan, snapshot, mapping->bias);
}
