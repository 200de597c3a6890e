/* The finding serial: a process's main thread works alone, outside any parallel region. */
#include "analyzer/findings/findings.h"

constexpr int SERIAL_PERCENT = 10;

/* Of a process in which several threads have a real part of the work. */
typedef struct {
    Id main_thread;
    unsigned workers;
    uint64_t work_ns, serial_ns;
    double *company_ns; /* by bin: its other threads' time outside regions; null if it is serial */
} Parallel;

typedef struct {
    const Ledger *ledger;
    const Experiment *experiment;
    const Id *regions;
    Parallel *processes;
    uint64_t *stack_ns;
} Search;

static Parallel *process_of(const Search *search, Id thread) {
    return &search->processes[search->experiment->threads.at[thread].process];
}

/* False if no process is parallel. */
static bool find_parallel_processes(Search *search) {
    const Experiment *experiment = search->experiment;
    const ThreadLedger *times = search->ledger->threads;
    g_autofree unsigned *threads = g_new0(unsigned, experiment->processes.count);
    FOR_EACH_RECORD (thread, experiment->threads) {
        Id id = ID_OF(thread, experiment->threads);
        threads[thread->process]++;
        process_of(search, id)->work_ns += times[id].work_ns;
        if (thread_is_main(experiment, thread))
            process_of(search, id)->main_thread = id;
    }
    bool any = false;
    FOR_EACH_RECORD (thread, experiment->threads) {
        Id id = ID_OF(thread, experiment->threads);
        Parallel *process = process_of(search, id);
        bool in_team = times[id].region_ns ||
                       times[id].work_ns * threads[thread->process] > process->work_ns / 10;
        if (in_team && ++process->workers == 2) {
            process->company_ns = g_new0(double, LEDGER_BINS);
            any = true;
        }
    }
    return any;
}

static void add_company(void *context, const Stretch *stretch) {
    const Search *search = context;
    const Parallel *process = process_of(search, stretch->thread);
    bool busy = stretch->state == STATE_WORK || reason_is_lock(stretch->reason) ||
                stretch->reason == REASON_BARRIER;
    if (process->company_ns && busy && stretch->thread != process->main_thread && stretch->stack &&
        !search->regions[stretch->stack])
        ledger_spread(search->ledger, stretch, process->company_ns);
}

static void add_serial(Search *search, const Sample *sample, const Reasons *reasons) {
    Parallel *process = process_of(search, sample->thread);
    if (!process->company_ns || sample->thread != process->main_thread ||
        search->regions[sample->stack] || reasons_of_running(reasons, sample->stack) ||
        process->company_ns[ledger_bin(search->ledger, sample->time_ns)] >
            search->ledger->bin_ns / 10.0)
        return;
    process->serial_ns += sample->weight;
    search->stack_ns[sample->stack] += sample->weight;
}

static void judge(Findings *findings, const Search *search) {
    uint64_t idle_ns = 0, serial_ns = 0, work_ns = 0, function_ns;
    for (Id id = 1; id < findings->experiment->processes.count; id++) {
        const Parallel *process = &search->processes[id];
        if (!process->serial_ns)
            continue;
        unsigned cpus =
            profile_thread_run(findings->selection->profile, process->main_thread)->cpus;
        idle_ns += process->serial_ns * (MIN(process->workers, cpus ?: process->workers) - 1);
        serial_ns += process->serial_ns;
        work_ns += process->work_ns;
    }
    if (!serial_ns || !findings_notable(findings, idle_ns, SERIAL_PERCENT))
        return;
    Id site = ledger_heaviest_site(findings->ledger, search->stack_ns, &function_ns);
    findings_add(
        findings,
        (Finding){.kind = "serial",
                  .ns = idle_ns,
                  .idle = true,
                  .target = findings_at_site(findings, site, "hotspots"),
                  .evidence =
                      SENTENCE(findings,
                               "one thread does %s of the work alone, %s of that in this function; "
                               "by Amdahl's law, no number of threads gives a speed-up above %.1f",
                               SHARE_TEXT(serial_ns, work_ns), SHARE_TEXT(function_ns, serial_ns),
                               (double)work_ns / serial_ns),
                  .advice =
                      "parallelise its outermost hot loop, which `ptu report tree --loops` shows"});
}

void find_serial_code(Findings *findings) {
    const Selection *selection = findings->selection;
    const Experiment *experiment = findings->experiment;
    g_autofree Parallel *processes = g_new0(Parallel, experiment->processes.count);
    g_autofree uint64_t *stack_ns = g_new0(uint64_t, experiment->stacks.count);
    Search search = {findings->ledger, experiment, regions_of_stacks(selection->profile), processes,
                     stack_ns};
    if (!find_parallel_processes(&search))
        return;
    thread_time_visit(selection, add_company, &search);
    const Reasons *reasons = reasons_of(selection->profile);
    FOR_EACH_SELECTED (sample, selection)
        add_serial(&search, sample, reasons);
    judge(findings, &search);
    for (Id id = 1; id < experiment->processes.count; id++)
        g_free(processes[id].company_ns);
}
