/* The part of a profile that a query's filters keep. Every view is built from one. */
#pragma once

#include "analyzer/profile.h"
#include "analyzer/table.h"

/* What some samples add up to. Its size depends on the selection, so it is only pointed to. */
typedef struct {
    uint64_t samples, weight; /* of the event that ranks */
    uint64_t others[];        /* the weights of Selection.other_events */
} Cost;

typedef struct {
    uint64_t from_ns, to_ns;
} TimeRange;

typedef struct {
    const Profile *profile;
    const Experiment *experiment;
    const Query *query;

    Id event;     /* that ranks; 0 only if the experiment has none */
    bool is_time; /* its weights are nanoseconds */
    /* The other events that get columns. Those of EVENT_MEMORY count in data views only. */
    Id *other_events;
    unsigned other_event_count;

    const Cost *total;      /* of the kept samples: the whole of every percentage in a cost view */
    const Cost *unfiltered; /* of all samples */

    /* The kept times: at least one range, in order, disjoint, and within the run. */
    TimeRange *ranges;
    unsigned range_count;
    uint64_t from_ns, to_ns; /* from the first to the last of them */

    bool *threads; /* by Id: kept by --thread, --process and --rank */
    bool *stacks;  /* by Id: kept by --function and --module */
    bool *samples; /* by Id, of every event: kept by all filters */
    struct SelectionStore *store;
} Selection;

/* Borrows both. Fails if a filter is malformed or names nothing in the profile. */
Selection *selection_new(const Profile *profile, const Query *query, GError **error);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

/* For a sample of any event. */
static inline bool selection_keeps(const Selection *selection, const Sample *sample) {
    return selection->samples[ID_OF(sample, selection->experiment->samples)];
}

/* Walks the kept samples of the event that ranks. */
#define FOR_EACH_SELECTED(sample, selection)                                              \
    FOR_EACH_RECORD (sample, (selection)->experiment->samples)                            \
        if (sample->event != (selection)->event || !selection_keeps(selection, sample)) { \
        } else

/* Whether the filters would keep the sample, had it touched what its loop's store does. */
bool selection_keeps_loop_store(const Selection *selection, const Sample *sample);
bool selection_keeps_cpu(const Selection *selection, unsigned cpu);
bool selection_keeps_time(const Selection *selection, uint64_t time_ns);
/* How much of an interval lies within the kept times. */
uint64_t selection_overlap_ns(const Selection *selection, uint64_t from_ns, uint64_t to_ns);

/* The kept samples that have exactly this stack. */
const Cost *selection_stack_cost(const Selection *selection, Id stack);

/* Null unless the event that ranks is time. */
static inline Cell selection_seconds(const Selection *selection, uint64_t weight) {
    return cell_if(selection->is_time, cell_nanoseconds(weight));
}

static inline Cell selection_percent(const Selection *selection, uint64_t weight) {
    return cell_share(weight, selection->total->weight);
}

/* For those who keep costs of their own. */
size_t cost_size(const Selection *selection);
void cost_add(const Selection *selection, Cost *sum, const Cost *more);
void cost_add_sample(const Selection *selection, Cost *sum, const Sample *sample);
bool cost_is_zero(const Selection *selection, const Cost *cost);

/* The events of a Cost by index: the one that ranks, then the others. */
Id selection_event_at(const Selection *selection, unsigned index);
static inline const Event *selection_event(const Selection *selection, unsigned index) {
    return &selection->experiment->events.at[selection_event_at(selection, index)];
}
static inline const char *selection_event_name(const Selection *selection, unsigned index) {
    return experiment_text(selection->experiment, selection_event(selection, index)->name);
}
static inline uint64_t cost_weight_at(const Cost *cost, unsigned index) {
    return index ? cost->others[index - 1] : cost->weight;
}
/* The index of the event that measures time, or -1. */
int selection_clock_index(const Selection *selection);
