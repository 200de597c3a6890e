/* Places a thread's short waits, most of which nobody sees, by those that were seen.
 *
 * Their sum is known exactly, so only its division is estimated. A look at a random instant finds
 * long waits more easily than short ones, and itself lengthens some; so each length of wait has
 * its own pool. */
#pragma once

#include "common/experiment/experiment.h"

enum { POOL_SIGHTINGS = 8 };

typedef struct {
    Id stack;
    uint8_t cause;
    uint64_t weight; /* how much unseen time a sighting like this stands for, beside the others */
} PoolSighting;

/* Starts as all zeros. */
typedef struct {
    uint64_t from_ns, to_ns, blocked_ns; /* of the time that is not yet placed */
    uint64_t seen_ns;                    /* of that, in the very waits that were sighted */
    PoolSighting latest[POOL_SIGHTINGS];
    uint64_t sighting_count;
    unsigned fresh; /* sightings since the pool was last settled */
} WaitPool;

void wait_pool_add_time(WaitPool *pool, uint64_t from_ns, uint64_t to_ns, uint64_t blocked_ns);
/* Gives whether it is time to settle. */
bool wait_pool_add_sighting(WaitPool *pool, PoolSighting sighting);
/* Adds the pool's time to the experiment as Waits: unseen, if too few sightings speak for it. */
void wait_pool_settle(WaitPool *pool, Experiment *experiment, Id thread);
