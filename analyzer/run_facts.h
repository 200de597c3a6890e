/* What the kept runs and samples add up to: the figures of the summary. */
#pragma once

#include "analyzer/selection.h"

typedef struct {
    /* Of the whole of each kept run. */
    const Run *first;
    uint32_t runs, hosts;
    uint64_t cpus; /* that the runs could use together; 0 if unknown */
    uint64_t wall_ns, cpu_ns, throttled_ns, lost_samples;
    uint64_t unsampled_ns; /* CPU time for which there is no sample */
    int32_t exit_status;   /* the first that is not 0 */
    bool has_clock;        /* an event measures time */

    /* Of what the filters keep. */
    uint32_t processes, threads;
    uint64_t sampled_ns;
    uint64_t truncated_stacks, completed_stacks, kernel_samples;
} RunFacts;

RunFacts run_facts(const Selection *selection);
/* Threads may be bound to fewer CPUs than the collector was allowed, and ranks may share theirs.
 * 0 if it is not known. */
unsigned cpus_in_use(const Selection *selection);

/* The notes that bear on every view; the collector's others are the summary's. `lead` goes before
 * each. */
void note_missing_data(Table *table, const Experiment *experiment, const char *lead);
