#include "analyzer/threads/concurrency.h"

#include <math.h>

#include "analyzer/run_facts.h"
#include "analyzer/threads/thread_time.h"
#include "common/clock.h"

/* The levels of many overlapping stretches are summed as their differences. */
typedef struct {
    uint64_t from_ns, to_ns;
    double step_ns;
    unsigned steps;
    double *working, *present; /* `steps` + 2 each */
} Levels;

static void add_edge(const Levels *levels, double *differences, uint64_t time_ns, double change) {
    double position =
        (CLAMP(time_ns, levels->from_ns, levels->to_ns) - levels->from_ns) / levels->step_ns;
    unsigned step = MIN(position, levels->steps);
    differences[step] += change * (step + 1 - position);
    differences[step + 1] += change * (position - step);
}

static void add_to_levels(void *context, const Stretch *stretch) {
    Levels *levels = context;
    if (!stretch->length_ns || stretch->reason == REASON_MPI_HELPER)
        return;
    double level = MIN((double)stretch->ns / stretch->length_ns, 1);
    double *both[] = {levels->present, stretch->state == STATE_WORK ? levels->working : nullptr};
    for (unsigned i = 0; i < G_N_ELEMENTS(both) && both[i]; i++) {
        add_edge(levels, both[i], stretch->start_ns, level);
        add_edge(levels, both[i], stretch->start_ns + stretch->length_ns, -level);
    }
}

static void add_wall_time(GArray *histogram, unsigned threads, double ns) {
    if (ns < 1)
        return;
    if (threads >= histogram->len)
        g_array_set_size(histogram, threads + 1);
    g_array_index(histogram, double, threads) += ns;
}

static unsigned most_at_once(const Selection *selection) {
    const Experiment *experiment = selection->experiment;
    unsigned cpus =
        experiment->runs.count == 2 ? experiment->runs.at[1].cpus : cpus_in_use(selection);
    return MIN(cpus ? cpus : UINT32_MAX, experiment->threads.count - 1);
}

GArray *concurrency_histogram(const Selection *selection) {
    enum { MOST_STEPS = 1 << 18 };
    GArray *histogram = g_array_new(false, true, sizeof(double));
    uint64_t length_ns = selection->to_ns - selection->from_ns;
    if (!length_ns)
        return histogram;
    unsigned steps = CLAMP(length_ns / MILLISECOND_NS, 1, MOST_STEPS);
    g_autofree double *working = g_new0(double, steps + 2), *present = g_new0(double, steps + 2);
    Levels levels = {
        selection->from_ns, selection->to_ns, (double)length_ns / steps, steps, working, present};
    thread_time_visit(selection, add_to_levels, &levels);

    bool counts_gaps = !thread_states_measured(selection->profile);
    double level = 0, presence = 0, most = most_at_once(selection);
    for (unsigned step = 0; step < steps; step++) {
        level += working[step];
        presence += present[step];
        if (presence < 1e-6 && !counts_gaps) /* sampling was paused, or a filter left it out */
            continue;
        double threads = CLAMP(round(level * 1e6) / 1e6, 0, most), fewer = floor(threads);
        add_wall_time(histogram, fewer, levels.step_ns * (fewer + 1 - threads));
        add_wall_time(histogram, fewer + 1, levels.step_ns * (threads - fewer));
    }
    return histogram;
}
