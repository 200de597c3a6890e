/* Whether a thread's hits in one window show it to be on the line all the time. A trap takes far
 * longer than the access, so that means hits about as fast as traps can come. */
#pragma once

#include <stdint.h>

/* A write that a watchpoint caught. */
typedef struct {
    uint64_t instruction;
    uint64_t bytes; /* a bit for each of the line's; none if there is no such write */
} SeenStore;

enum { MOST_PACE_RUNS = 10 };

/* Set the first two members, and leave the rest 0. */
typedef struct {
    uint64_t trap_ns;   /* falls if hits show that a trap takes less */
    unsigned hit_limit; /* of each watchpoint: later hits lack the busiest, and do not count */
    unsigned hits, writes, runs;
    uint64_t run_ns[MOST_PACE_RUNS];
    uint64_t run_start_ns, last_ns, last_watched;
    SeenStore last_store;
} Pace;

/* Traps can take a third longer on one CPU than on the next, for seconds on end. So a fair pace is
 * taken for a fast one if any thread has shown that on the same line. */
typedef enum { TEMPO_SLOW, TEMPO_FAIR, TEMPO_FAST } Tempo;

/* `watched` is the watchpoint's address. `store` is empty for a hit that is not known to write just
 * those bytes. */
void pace_add_hit(Pace *pace, uint64_t time_ns, uint64_t watched, SeenStore store);
Tempo pace_tempo(const Pace *pace);
/* One of the stores, unless they are rare among the hits. */
SeenStore pace_usual_store(const Pace *pace);
