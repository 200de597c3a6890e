#include "analyzer/selection.h"

#include "analyzer/data/data_filter.h"
#include "analyzer/filters.h"
#include "common/error.h"

#include <string.h>

/* Each adds to the size of every Cost; no PMU counts nearly as many at once. */
enum { OTHER_EVENT_LIMIT = 63 };

struct SelectionStore {
    bool *cpus;
    DataFilter *data;      /* null without a filter on data */
    uint8_t *event_places; /* by Id: one more than its index in `other_events`, or 0 */
    char *costs;           /* one for each stack, then the total and the unfiltered total */
};

size_t cost_size(const Selection *selection) {
    return sizeof(Cost) + selection->other_event_count * sizeof(uint64_t);
}

void cost_add(const Selection *selection, Cost *sum, const Cost *more) {
    sum->samples += more->samples;
    sum->weight += more->weight;
    for (unsigned i = 0; i < selection->other_event_count; i++)
        sum->others[i] += more->others[i];
}

void cost_add_sample(const Selection *selection, Cost *sum, const Sample *sample) {
    if (sample->event == selection->event) {
        sum->samples++;
        sum->weight += sample->weight;
    } else if (selection->store->event_places[sample->event]) {
        sum->others[selection->store->event_places[sample->event] - 1] += sample->weight;
    }
}

static Cost *cost_at(const Selection *selection, size_t index) {
    return (Cost *)(selection->store->costs + index * cost_size(selection));
}

const Cost *selection_stack_cost(const Selection *selection, Id stack) {
    return cost_at(selection, stack);
}

static bool find_ranking_event(Selection *selection, GError **error) {
    const Experiment *experiment = selection->experiment;
    const char *wanted = selection->query->event;
    g_autoptr(GString) names = g_string_new(nullptr);
    FOR_EACH_RECORD (event, experiment->events) {
        const char *name = experiment_text(experiment, event->name);
        if (!wanted || !strcmp(name, wanted)) {
            selection->event = ID_OF(event, experiment->events);
            return true;
        }
        g_string_append_printf(names, "%s%s", names->len ? ", " : "; it has ", name);
    }
    return !wanted ||
           usage_failure(error, "the experiment has no event '%s'%s", wanted, names->str);
}

static void list_other_events(Selection *selection) {
    const Experiment *experiment = selection->experiment;
    selection->other_events = g_new(Id, OTHER_EVENT_LIMIT);
    selection->store->event_places = g_new0(uint8_t, experiment->events.count);
    for (Id event = 1; event < experiment->events.count; event++) {
        if (event == selection->event || experiment->events.at[event].type == EVENT_MEMORY ||
            selection->other_event_count == OTHER_EVENT_LIMIT)
            continue;
        selection->other_events[selection->other_event_count++] = event;
        selection->store->event_places[event] = selection->other_event_count;
    }
}

static bool keeps_but_for_data(const Selection *selection, const Sample *sample) {
    return selection->threads[sample->thread] && selection->stacks[sample->stack] &&
           selection_keeps_cpu(selection, sample->cpu) &&
           selection_keeps_time(selection, sample->time_ns);
}

bool selection_keeps_loop_store(const Selection *selection, const Sample *sample) {
    const DataFilter *data = selection->store->data;
    return keeps_but_for_data(selection, sample) &&
           (!data || data_filter_keeps_store(data, sample->loop_store));
}

static void select_samples(Selection *selection) {
    const DataFilter *data = selection->store->data;
    const Experiment *experiment = selection->experiment;
    uint32_t stack_count = experiment->stacks.count;
    selection->samples = g_new0(bool, experiment->samples.count);
    selection->store->costs = g_malloc0_n(stack_count + 2, cost_size(selection));
    Cost *total = cost_at(selection, stack_count),
         *unfiltered = cost_at(selection, stack_count + 1);
    bool keeps_all = !query_has_filters(selection->query);

    FOR_EACH_RECORD (sample, experiment->samples) {
        bool kept = keeps_all || (keeps_but_for_data(selection, sample) &&
                                  (!data || data_filter_keeps(data, sample)));
        selection->samples[ID_OF(sample, experiment->samples)] = kept;
        cost_add_sample(selection, kept ? cost_at(selection, sample->stack) : unfiltered, sample);
    }
    for (Id stack = 1; stack < stack_count; stack++)
        cost_add(selection, total, cost_at(selection, stack));
    cost_add(selection, unfiltered, total);
    selection->total = total;
    selection->unfiltered = unfiltered;
}

static bool apply_filters(Selection *selection, GError **error) {
    const Profile *profile = selection->profile;
    const Query *query = selection->query;
    if (!(selection->threads = filter_threads(profile, query, error)) ||
        !(selection->stacks = filter_stacks(profile, query, error)) ||
        !(selection->store->cpus = filter_cpus(profile, query, error)) ||
        !(selection->ranges = filter_times(profile, query, &selection->range_count, error)))
        return false;
    selection->from_ns = selection->ranges[0].from_ns;
    selection->to_ns = selection->ranges[selection->range_count - 1].to_ns;

    char **variables = query->filters[FILTER_VARIABLE], **lines = query->filters[FILTER_CACHELINE];
    if ((variables || lines) &&
        !(selection->store->data = data_filter_new(profile, variables, lines, error)))
        return false;
    select_samples(selection);
    return true;
}

Selection *selection_new(const Profile *profile, const Query *query, GError **error) {
    g_autoptr(Selection) selection = g_new0(Selection, 1);
    selection->store = g_new0(struct SelectionStore, 1);
    selection->profile = profile;
    selection->experiment = profile->experiment;
    selection->query = query;
    if (!find_ranking_event(selection, error))
        return nullptr;
    selection->is_time = profile->experiment->events.at[selection->event].type == EVENT_TIME;
    list_other_events(selection);
    return apply_filters(selection, error) ? g_steal_pointer(&selection) : nullptr;
}

void selection_free(Selection *selection) {
    if (!selection)
        return;
    g_free(selection->other_events);
    g_free(selection->ranges);
    g_free(selection->threads);
    g_free(selection->stacks);
    g_free(selection->samples);
    g_free(selection->store->cpus);
    data_filter_free(selection->store->data);
    g_free(selection->store->event_places);
    g_free(selection->store->costs);
    g_free(selection->store);
    g_free(selection);
}

bool selection_keeps_cpu(const Selection *selection, unsigned cpu) {
    return cpu < CPU_LIMIT ? selection->store->cpus[cpu] : !selection->query->filters[FILTER_CPU];
}

bool selection_keeps_time(const Selection *selection, uint64_t time_ns) {
    return !selection->query->filters[FILTER_TIME] ||
           selection_overlap_ns(selection, time_ns, time_ns + 1) > 0;
}

uint64_t selection_overlap_ns(const Selection *selection, uint64_t from_ns, uint64_t to_ns) {
    uint64_t overlap_ns = 0;
    for (unsigned i = 0; i < selection->range_count; i++) {
        uint64_t from = MAX(from_ns, selection->ranges[i].from_ns);
        uint64_t to = MIN(to_ns, selection->ranges[i].to_ns);
        overlap_ns += to > from ? to - from : 0;
    }
    return overlap_ns;
}

bool cost_is_zero(const Selection *selection, const Cost *cost) {
    for (unsigned i = 0; i < selection->other_event_count; i++)
        if (cost->others[i])
            return false;
    return !cost->samples;
}

Id selection_event_at(const Selection *selection, unsigned index) {
    return index ? selection->other_events[index - 1] : selection->event;
}

int selection_clock_index(const Selection *selection) {
    for (unsigned i = 0; i <= selection->other_event_count; i++)
        if (selection_event(selection, i)->type == EVENT_TIME)
            return i;
    return -1;
}
