#include "analyzer/threads/timeline.h"

#include "common/arithmetic.h"

enum { MOST_STEPS = 10000, MOST_CELLS = 2000000 };

/* The place that holds most of a state's time in a step, if any does, found by majority vote. */
typedef struct {
    double ns, lead_ns;
    Id site;
    uint16_t cpu;
    uint8_t reason;
} Tally;

typedef struct {
    const Experiment *experiment;
    const OwnCode *own;
    uint64_t from_ns, to_ns;
    unsigned steps;
    Tally (*tallies)[STATE_COUNT]; /* of `thread`, by step */
    unsigned first_step, end_step; /* that have any */
    Id thread;
    GArray *spans;
} Timeline;

static uint64_t step_start_ns(const Timeline *timeline, unsigned step) {
    return timeline->from_ns + part_of(timeline->to_ns - timeline->from_ns, step, timeline->steps);
}

static Id function_of(const Timeline *timeline, Id site) {
    return timeline->experiment->sites.at[site].function;
}

static void vote(const Timeline *timeline, Tally *tally, const Stretch *stretch, double ns) {
    Id site = own_code_site(timeline->own, stretch->stack);
    bool agrees = function_of(timeline, site) == function_of(timeline, tally->site) &&
                  stretch->reason == tally->reason;
    /* Time without a stack names a step only if there is no other. */
    double weight = site ? ns : ns / 1000;
    tally->ns += ns;
    tally->lead_ns += agrees ? weight : -weight;
    if (agrees || tally->lead_ns < 0)
        *tally = (Tally){tally->ns, ABS(tally->lead_ns), site, stretch->cpu, stretch->reason};
}

static void add_step(Timeline *timeline, unsigned step) {
    const Tally *tallies = timeline->tallies[step];
    ThreadState state = 0;
    for (ThreadState other = 1; other < STATE_COUNT; other++)
        state = tallies[other].ns > tallies[state].ns ? other : state;
    const Tally *tally = &tallies[state];
    if (!tally->ns)
        return;
    Span span = {step_start_ns(timeline, step),
                 step_start_ns(timeline, step + 1),
                 timeline->thread,
                 tally->site,
                 tally->cpu,
                 state,
                 tally->reason};
    Span *last = timeline->spans->len
                     ? &g_array_index(timeline->spans, Span, timeline->spans->len - 1)
                     : nullptr;
    if (last && last->thread == span.thread && last->to_ns == span.from_ns &&
        last->state == span.state && last->reason == span.reason && last->cpu == span.cpu &&
        function_of(timeline, last->site) == function_of(timeline, span.site))
        last->to_ns = span.to_ns;
    else
        g_array_append_val(timeline->spans, span);
}

static void end_thread(Timeline *timeline) {
    for (unsigned step = timeline->first_step; step < timeline->end_step; step++) {
        add_step(timeline, step);
        memset(timeline->tallies[step], 0, sizeof *timeline->tallies);
    }
    timeline->first_step = timeline->steps;
    timeline->end_step = 0;
}

static void add_stretch(void *context, const Stretch *stretch) {
    Timeline *timeline = context;
    if (stretch->thread != timeline->thread)
        end_thread(timeline);
    timeline->thread = stretch->thread;
    uint64_t from_ns = MAX(stretch->start_ns, timeline->from_ns);
    uint64_t to_ns = MIN(stretch->start_ns + stretch->length_ns, timeline->to_ns);
    if (from_ns >= to_ns)
        return;
    unsigned step =
        part_of(timeline->steps, from_ns - timeline->from_ns, timeline->to_ns - timeline->from_ns);
    timeline->first_step = MIN(timeline->first_step, step);
    for (; from_ns < to_ns; step++) {
        uint64_t end_ns = CLAMP(step_start_ns(timeline, step + 1), from_ns, to_ns);
        vote(timeline, &timeline->tallies[step][stretch->state], stretch,
             (double)stretch->ns * (end_ns - from_ns) / stretch->length_ns);
        from_ns = end_ns;
    }
    timeline->end_step = MAX(timeline->end_step, step);
}

static unsigned finest_steps(const Selection *selection) {
    const Experiment *experiment = selection->experiment;
    unsigned threads = 1;
    for (Id thread = 1; thread < experiment->threads.count; thread++)
        threads += selection->threads[thread];
    uint64_t period_ns = run_period_ns(&experiment->runs.at[1]);
    uint64_t most = CLAMP(MOST_CELLS / threads, 100, MOST_STEPS);
    return CLAMP((selection->to_ns - selection->from_ns) / period_ns, 1, most);
}

GArray *timeline_spans(const Selection *selection, unsigned steps) {
    Timeline timeline = {selection->experiment,
                         own_code_of(selection->profile),
                         selection->from_ns,
                         selection->to_ns,
                         steps ? steps : finest_steps(selection),
                         .spans = g_array_new(false, false, sizeof(Span))};
    g_autofree void *tallies = timeline.tallies =
        g_malloc0_n(timeline.steps, sizeof *timeline.tallies);
    thread_time_visit(selection, add_stretch, &timeline);
    end_thread(&timeline);
    return timeline.spans;
}
