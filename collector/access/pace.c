#include "collector/access/pace.h"

#include <glib.h>

/* Runs of hits are timed against their traps. One that is fast leaves under a microsecond between
 * accesses. An interrupt may slow any one run, but if most are slow the accesses come in bursts. */
enum { RUN_HITS = 12, FAST_PERCENT = 110, FAIR_PERCENT = 150, WRITE_FRACTION = 4 };
/* A trap waits for the line to come from another core, unlike the one that it is timed against. */
constexpr uint64_t FETCH_NS = 250;

void pace_add_hit(Pace *pace, uint64_t time_ns, uint64_t watched, SeenStore store) {
    if (pace->hits == pace->hit_limit)
        return;
    if (store.bytes) {
        pace->writes++;
        pace->last_store = store;
    }
    /* Two watchpoints may fire in one trap. */
    if (watched == pace->last_watched)
        pace->trap_ns = MIN(pace->trap_ns, time_ns - pace->last_ns);
    pace->last_watched = watched;
    pace->last_ns = time_ns;
    if (pace->hits++ % RUN_HITS)
        return;
    if (pace->hits > 1 && pace->runs < MOST_PACE_RUNS)
        pace->run_ns[pace->runs++] = time_ns - pace->run_start_ns;
    pace->run_start_ns = time_ns;
}

static unsigned runs_within(const Pace *pace, unsigned percent) {
    unsigned count = 0;
    for (unsigned i = 0; i < pace->runs; i++)
        count += pace->run_ns[i] <= RUN_HITS * (pace->trap_ns * percent / 100 + FETCH_NS);
    return count;
}

Tempo pace_tempo(const Pace *pace) {
    if (pace->hits < pace->hit_limit || 2 * runs_within(pace, FAIR_PERCENT) < MAX(pace->runs, 1))
        return TEMPO_SLOW;
    return runs_within(pace, FAST_PERCENT) ? TEMPO_FAST : TEMPO_FAIR;
}

SeenStore pace_usual_store(const Pace *pace) {
    return WRITE_FRACTION * pace->writes >= pace->hits ? pace->last_store : (SeenStore){};
}
