#include "analyzer/flame_chart.h"

#include "analyzer/threads/thread_order.h"

struct FlameChart {
    const Selection *selection;
    ThreadOrder order;
    GArray *calls;
    GArray *open;      /* the indexes of the calls that go on, from the root down */
    GArray *functions; /* of the sample at hand, from the leaf up */
};

FlameChart *flame_chart_new(const Selection *selection) {
    FlameChart *chart = g_new(FlameChart, 1);
    *chart = (FlameChart){selection, thread_order_samples(selection->experiment, selection->event),
                          g_array_new(false, false, sizeof(Call)),
                          g_array_new(false, false, sizeof(unsigned)),
                          g_array_new(false, false, sizeof(Id))};
    return chart;
}

void flame_chart_free(FlameChart *chart) {
    if (!chart)
        return;
    thread_order_clear(&chart->order);
    g_array_unref(chart->calls);
    g_array_unref(chart->open);
    g_array_unref(chart->functions);
    g_free(chart);
}

static Call *open_call(const FlameChart *chart, unsigned depth) {
    return &g_array_index(chart->calls, Call, g_array_index(chart->open, unsigned, depth));
}

static void add_sample(FlameChart *chart, Id stack, uint64_t start_ns, uint64_t length_ns) {
    GArray *functions = g_array_set_size(chart->functions, 0);
    FOR_EACH_FRAME (frame, chart->selection->profile, stack)
        g_array_append_val(functions, frame->function);
    for (unsigned depth = 0; depth < functions->len; depth++) {
        Call call = {.start_ns = start_ns,
                     .function = g_array_index(functions, Id, functions->len - 1 - depth)};
        if (depth >= chart->open->len || open_call(chart, depth)->function != call.function) {
            g_array_set_size(chart->open, depth);
            g_array_append_val(chart->open, chart->calls->len);
            g_array_append_val(chart->calls, call);
        }
        open_call(chart, depth)->length_ns += length_ns;
    }
    g_array_set_size(chart->open, functions->len);
}

const GArray *flame_chart_of_thread(FlameChart *chart, Id thread) {
    const Selection *selection = chart->selection;
    uint64_t period_ns = run_period_ns(profile_thread_run(selection->profile, thread)), end_ns = 0;
    g_array_set_size(chart->calls, 0);
    g_array_set_size(chart->open, 0);
    FOR_EACH_OF_THREAD (id, chart->order, thread) {
        const Sample *sample = &selection->experiment->samples.at[*id];
        if (!selection_keeps(selection, sample))
            continue;
        uint64_t since_ns = sample->time_ns - MIN(end_ns, sample->time_ns);
        uint64_t length_ns = selection->is_time ? sample->weight : MIN(period_ns, since_ns);
        uint64_t start_ns = sample->time_ns - MIN(length_ns, sample->time_ns);
        /* A gap shorter than a sample is jitter: closing it moves no call further than that. */
        if (!chart->open->len || start_ns > end_ns + length_ns) {
            g_array_set_size(chart->open, 0);
            end_ns = start_ns;
        }
        add_sample(chart, sample->stack, end_ns, length_ns);
        end_ns += length_ns;
    }
    return chart->calls;
}
