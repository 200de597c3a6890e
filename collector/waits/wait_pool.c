#include "collector/waits/wait_pool.h"

#include "common/arithmetic.h"

enum { CREDIBLE_SIGHTINGS = 3 };

void wait_pool_add_time(WaitPool *pool, uint64_t from_ns, uint64_t to_ns, uint64_t blocked_ns) {
    if (!pool->blocked_ns)
        pool->from_ns = from_ns;
    pool->to_ns = to_ns;
    pool->blocked_ns += blocked_ns;
}

bool wait_pool_add_sighting(WaitPool *pool, PoolSighting sighting) {
    pool->latest[pool->sighting_count++ % POOL_SIGHTINGS] = sighting;
    return ++pool->fresh >= POOL_SIGHTINGS;
}

/* The sightings that speak for the pool's time, with those of one place summed. */
static unsigned gather_places(const WaitPool *pool, PoolSighting *places) {
    unsigned count = 0;
    for (unsigned age = 1; age <= MIN(MAX(pool->fresh, CREDIBLE_SIGHTINGS), pool->sighting_count);
         age++) {
        PoolSighting sighting = pool->latest[(pool->sighting_count - age) % POOL_SIGHTINGS];
        unsigned i = 0;
        while (i < count &&
               (places[i].stack != sighting.stack || places[i].cause != sighting.cause))
            i++;
        if (i < count)
            places[i].weight += sighting.weight;
        else
            places[count++] = sighting;
    }
    return count;
}

void wait_pool_settle(WaitPool *pool, Experiment *experiment, Id thread) {
    PoolSighting places[POOL_SIGHTINGS] = {{.cause = BLOCKED_UNSEEN, .weight = 1}};
    bool credible =
        pool->sighting_count >= CREDIBLE_SIGHTINGS || pool->seen_ns > pool->blocked_ns / 2;
    unsigned count = credible ? gather_places(pool, places) : 1;
    uint64_t weight_left = 0;
    for (unsigned i = 0; i < count; i++)
        weight_left += places[i].weight;
    for (unsigned i = 0; i < count && pool->blocked_ns; i++) {
        uint64_t share_ns = part_of(pool->blocked_ns, places[i].weight, weight_left);
        experiment_add_wait(experiment, (Wait){pool->from_ns, pool->to_ns - pool->from_ns, share_ns,
                                               thread, places[i].stack, places[i].cause});
        pool->blocked_ns -= share_ns;
        weight_left -= places[i].weight;
    }
    pool->fresh = 0;
    pool->seen_ns = 0;
}
