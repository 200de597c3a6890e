#include "analyzer/run_facts.h"

#include "analyzer/numbering.h"
#include "analyzer/ranks.h"

static void add_runs(RunFacts *facts, const Selection *selection, const bool *kept) {
    const Experiment *experiment = selection->experiment;
    g_autoptr(GHashTable) hosts = g_hash_table_new(nullptr, nullptr);
    for (Id id = 1; id < experiment->runs.count; id++) {
        const Run *run = &experiment->runs.at[id];
        if (!kept[id])
            continue;
        if (!facts->runs++)
            facts->first = run;
        g_hash_table_add(hosts, GUINT_TO_POINTER(run->host));
        facts->cpu_ns += run->cpu_ns;
        facts->throttled_ns += run->throttled_ns;
        facts->lost_samples += run->lost_samples;
        facts->exit_status = facts->exit_status ? facts->exit_status : run->exit_status;
    }
    facts->hosts = g_hash_table_size(hosts);
    /* Ranks may or may not share their CPUs. */
    facts->cpus = facts->runs == 1 ? facts->first->cpus : 0;
    bool is_one_of_many = facts->runs == 1 && experiment->runs.count > 2;
    facts->wall_ns = is_one_of_many ? facts->first->wall_ns : selection->profile->wall_ns;
}

static void count_threads(RunFacts *facts, const Selection *selection) {
    const Experiment *experiment = selection->experiment;
    g_autofree bool *seen = g_new0(bool, experiment->processes.count);
    FOR_EACH_RECORD (thread, experiment->threads) {
        if (!selection->threads[ID_OF(thread, experiment->threads)])
            continue;
        facts->threads++;
        facts->processes += !seen[thread->process];
        seen[thread->process] = true;
    }
}

static uint64_t count_truncated(const Selection *selection) {
    const Experiment *experiment = selection->experiment;
    g_autofree bool *truncated = g_new0(bool, experiment->stacks.count);
    uint64_t count = 0;
    for (Id id = 1; id < experiment->stacks.count; id++) {
        const Stack *stack = &experiment->stacks.at[id];
        truncated[id] = truncated[stack->caller] || !stack->location;
        count += truncated[id] ? selection_stack_cost(selection, id)->samples : 0;
    }
    return count;
}

static void add_samples(RunFacts *facts, const Selection *selection, const bool *kept_runs) {
    int clock = selection_clock_index(selection);
    Id clock_event = clock < 0 ? 0 : selection_event_at(selection, clock);
    uint64_t all_sampled_ns = 0;
    FOR_EACH_RECORD (sample, selection->experiment->samples) {
        if (sample->event == clock_event &&
            kept_runs[profile_thread_process(selection->profile, sample->thread)->run])
            all_sampled_ns += sample->weight;
        if (sample->event == selection->event && selection_keeps(selection, sample)) {
            facts->completed_stacks += (sample->flags & SAMPLE_COMPLETED) != 0;
            facts->kernel_samples += (sample->flags & SAMPLE_KERNEL) != 0;
        }
    }
    facts->has_clock = clock >= 0;
    facts->sampled_ns = clock < 0 ? 0 : cost_weight_at(selection->total, clock);
    facts->unsampled_ns = facts->cpu_ns - MIN(all_sampled_ns, facts->cpu_ns);
}

RunFacts run_facts(const Selection *selection) {
    RunFacts facts = {.first = &selection->experiment->runs.at[0]};
    g_autofree bool *kept_runs = selection_runs(selection);
    add_runs(&facts, selection, kept_runs);
    count_threads(&facts, selection);
    add_samples(&facts, selection, kept_runs);
    facts.truncated_stacks = count_truncated(selection);
    return facts;
}

unsigned cpus_in_use(const Selection *selection) {
    if (!profile_measured(selection->profile, MEASURED_CPU_NUMBERS))
        return run_facts(selection).cpus;
    g_autoptr(GHashTable) seen = g_hash_table_new(pair_hash, nullptr);
    g_autofree uint32_t *last_cpu = g_new0(uint32_t, selection->experiment->threads.count);
    FOR_EACH_SELECTED (sample, selection) {
        if (last_cpu[sample->thread] != sample->cpu + 1u)
            g_hash_table_add(seen,
                             pair_key(profile_thread_run(selection->profile, sample->thread)->host,
                                      sample->cpu));
        last_cpu[sample->thread] = sample->cpu + 1u;
    }
    return g_hash_table_size(seen);
}

void note_missing_data(Table *table, const Experiment *experiment, const char *lead) {
    int32_t highest_rank = NO_RANK;
    uint32_t count = experiment->runs.count - 1;
    FOR_EACH_RECORD (run, experiment->runs) {
        highest_rank = MAX(highest_rank, run->rank);
        if (!run->named)
            table_note(table,
                       "%sThe collector did not finish, so the end of the run may be missing.",
                       lead);
    }
    if (highest_rank >= (int64_t)count)
        table_note(table, "%sOf ranks 0 to %d, only %u %s here.", lead, highest_rank, count,
                   count == 1 ? "is" : "are");
}
