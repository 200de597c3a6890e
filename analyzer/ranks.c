#include "analyzer/ranks.h"

typedef struct {
    uint64_t weight; /* in the rank at hand */
    Id last_run;
    uint32_t run_count;
} Tally;

bool *selection_runs(const Selection *selection) {
    const Experiment *experiment = selection->experiment;
    bool *runs = g_new0(bool, experiment->runs.count);
    for (Id run = 1; run < experiment->runs.count; run++)
        runs[run] = !query_has_filters(selection->query);
    for (Id thread = 1; thread < experiment->threads.count; thread++)
        runs[profile_thread_process(selection->profile, thread)->run] |= selection->threads[thread];
    return runs;
}

static void close_run(const Experiment *experiment, Tally *tally, Spread *spread) {
    if (!tally->last_run)
        return;
    spread->least = tally->run_count++ ? MIN(spread->least, tally->weight) : tally->weight;
    spread->mean += (double)tally->weight;
    if (tally->weight > spread->most) {
        spread->most = tally->weight;
        spread->most_rank = experiment->runs.at[tally->last_run].rank;
    }
    tally->weight = 0;
}

Spread *spreads_new(const Selection *selection, const uint32_t *stack_keys, uint32_t key_count) {
    const Experiment *experiment = selection->experiment;
    g_autofree bool *runs = selection_runs(selection);
    uint32_t run_count = 0;
    for (Id run = 1; run < experiment->runs.count; run++)
        run_count += runs[run];
    if (run_count < 2 || !profile_has_ranks(selection->profile))
        return nullptr;

    /* A merge appends whole files, so the samples of a run stand together. */
    Spread *spreads = g_new0(Spread, MAX(key_count, 1));
    g_autofree Tally *tallies = g_new0(Tally, MAX(key_count, 1));
    FOR_EACH_SELECTED (sample, selection) {
        uint32_t key = stack_keys ? stack_keys[sample->stack] : 0;
        Id run = profile_thread_process(selection->profile, sample->thread)->run;
        if (key >= key_count)
            continue;
        if (tallies[key].last_run != run)
            close_run(experiment, &tallies[key], &spreads[key]);
        tallies[key].last_run = run;
        tallies[key].weight += sample->weight;
    }
    for (uint32_t key = 0; key < key_count; key++) {
        close_run(experiment, &tallies[key], &spreads[key]);
        spreads[key].mean /= run_count;
        if (tallies[key].run_count < run_count)
            spreads[key].least = 0;
    }
    return spreads;
}
