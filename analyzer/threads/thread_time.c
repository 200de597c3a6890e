#include "analyzer/threads/thread_time.h"

#include "analyzer/threads/unsampled.h"
#include "common/arithmetic.h"

typedef struct {
    ThreadOrder samples, slices;
    GArray *others; /* the Stretches that are not samples, by thread */
} ThreadTime;

const char *thread_state_name(ThreadState state) {
    static const char *const names[STATE_COUNT] = {"work", "spin", "blocked", "preempted"};
    return names[state];
}

static void add_preempted(const Experiment *experiment, ThreadTime *time, Id thread) {
    FOR_EACH_OF_THREAD (id, time->slices, thread) {
        const Slice *slice = &experiment->slices.at[*id];
        Stretch stretch = {
            slice->start_ns, slice->length_ns,  MIN(slice->preempted_ns, slice->length_ns),
            thread,          .cpu = slice->cpu, .state = STATE_PREEMPTED};
        if (stretch.ns)
            g_array_append_val(time->others, stretch);
    }
}

/* A blocked thread counts for the CPU that it last ran on. */
static void add_blocked(const Profile *profile, ThreadTime *time, const ThreadOrder *waits,
                        Id thread) {
    const Experiment *experiment = profile->experiment;
    const Reasons *reasons = reasons_of(profile);
    uint32_t slice = time->slices.start[thread];
    uint16_t cpu = 0;
    FOR_EACH_OF_THREAD (id, *waits, thread) {
        const Wait *wait = &experiment->waits.at[*id];
        for (; slice < time->slices.start[thread + 1] &&
               experiment->slices.at[time->slices.ids[slice]].start_ns <= wait->start_ns;
             slice++)
            cpu = experiment->slices.at[time->slices.ids[slice]].cpu;
        Stretch stretch = {wait->start_ns,
                           wait->length_ns,
                           MIN(wait->blocked_ns, wait->length_ns),
                           thread,
                           wait->stack,
                           cpu,
                           STATE_BLOCKED,
                           reasons_of_blocked(reasons, wait->stack, wait->cause),
                           false};
        g_array_append_val(time->others, stretch);
    }
}

static void *thread_time_build(const Profile *profile) {
    const Experiment *experiment = profile->experiment;
    ThreadTime *time = g_new(ThreadTime, 1);
    *time =
        (ThreadTime){thread_order_samples(experiment, time_event(experiment)),
                     thread_order_slices(experiment), g_array_new(false, false, sizeof(Stretch))};
    g_auto(ThreadOrder) waits = thread_order_waits(experiment);
    for (Id thread = 1; thread < experiment->threads.count; thread++) {
        unsampled_find(profile, &time->samples, &time->slices, thread, time->others);
        add_preempted(experiment, time, thread);
        add_blocked(profile, time, &waits, thread);
    }
    return time;
}

static void thread_time_free(void *data) {
    ThreadTime *time = data;
    thread_order_clear(&time->samples);
    thread_order_clear(&time->slices);
    g_array_unref(time->others);
    g_free(time);
}

bool thread_time_keeps_stackless(const Selection *selection) {
    char **const *filters = selection->query->filters;
    return !filters[FILTER_FUNCTION] && !filters[FILTER_MODULE] && !filters[FILTER_CACHELINE] &&
           !filters[FILTER_VARIABLE];
}

static bool keeps_other(const Selection *selection, const Stretch *stretch) {
    char **const *filters = selection->query->filters;
    return stretch->ns && selection_keeps_cpu(selection, stretch->cpu) &&
           (stretch->stack ? selection->stacks[stretch->stack] && !filters[FILTER_CACHELINE] &&
                                 !filters[FILTER_VARIABLE]
                           : thread_time_keeps_stackless(selection));
}

/* Visits the parts of a stretch that lie within the kept times. */
static void visit_cut(const Selection *selection, const Stretch *stretch, StretchVisitor *visit,
                      void *context) {
    for (unsigned i = 0; i < selection->range_count; i++) {
        uint64_t from_ns = MAX(stretch->start_ns, selection->ranges[i].from_ns);
        uint64_t to_ns = MIN(stretch->start_ns + stretch->length_ns, selection->ranges[i].to_ns);
        if (from_ns >= to_ns)
            continue;
        Stretch part = *stretch;
        part.start_ns = from_ns;
        part.length_ns = to_ns - from_ns;
        if (part.length_ns < stretch->length_ns)
            part.ns = part_of(stretch->ns, part.length_ns, stretch->length_ns);
        visit(context, &part);
    }
}

static Stretch sample_stretch(const Reasons *reasons, const Sample *sample) {
    uint64_t length_ns = MIN(sample->weight, sample->time_ns);
    Reason reason = reasons_of_running(reasons, sample->stack);
    return (Stretch){sample->time_ns - length_ns,
                     length_ns,
                     sample->weight,
                     sample->thread,
                     sample->stack,
                     sample->cpu,
                     reason ? STATE_SPIN : STATE_WORK,
                     reason,
                     true};
}

void thread_time_visit(const Selection *selection, StretchVisitor *visit, void *context) {
    static const Derived derived = {thread_time_build, thread_time_free};
    const ThreadTime *time = profile_derived(selection->profile, &derived);
    const Reasons *reasons = reasons_of(selection->profile);
    const Experiment *experiment = selection->experiment;
    unsigned next = 0;
    for (Id thread = 1; thread < experiment->threads.count; thread++) {
        FOR_EACH_OF_THREAD (id, time->samples, thread) {
            if (!selection->samples[*id])
                continue;
            Stretch stretch = sample_stretch(reasons, &experiment->samples.at[*id]);
            visit(context, &stretch);
        }
        for (; next < time->others->len; next++) {
            const Stretch *other = &g_array_index(time->others, Stretch, next);
            if (other->thread != thread)
                break;
            if (selection->threads[thread] && keeps_other(selection, other))
                visit_cut(selection, other, visit, context);
        }
    }
}
