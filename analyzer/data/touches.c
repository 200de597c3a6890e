#include "analyzer/data/touches.h"

#include "analyzer/threads/own_code.h"
#include "analyzer/threads/reasons.h"
#include "common/arithmetic.h"

enum { FEWEST_BUCKETS = 1 << 14, BUCKETS_PER_HOT_LINE = 8 };

static LinePlace place_of(const Experiment *experiment, Id thread, Id object, uint64_t address) {
    Id process = experiment->threads.at[thread].process;
    LinePlace place = line_place(&experiment->objects.at[object], process, address);
    if (place.inode)
        place.device ^= (uint64_t)experiment->runs.at[experiment->processes.at[process].run].host
                        << 32;
    return place;
}

LinePlace sample_place(const Experiment *experiment, const Sample *sample) {
    return place_of(experiment, sample->thread, sample->object, sample->address);
}

Sample loop_store_access(const LoopStore *store) {
    return (Sample){.address = store->address,
                    .thread = store->thread,
                    .object = store->object,
                    .size = store->size,
                    .flags = SAMPLE_WRITE};
}

static guint place_hash(const void *place) {
    return line_place_hash(*(const LinePlace *)place);
}

static gboolean place_equal(const void *left, const void *right) {
    return line_place_equal(*(const LinePlace *)left, *(const LinePlace *)right);
}

static void touched_line_free(void *data) {
    TouchedLine *line = data;
    g_array_unref(line->touches);
    g_free(line);
}

GHashTable *touched_lines_new(void) {
    return g_hash_table_new_full(place_hash, place_equal, touched_line_free, nullptr);
}

TouchedLine *touched_lines_get(GHashTable *lines, LinePlace place) {
    TouchedLine *line = g_hash_table_lookup(lines, &place);
    if (!line) {
        line = g_new(TouchedLine, 1);
        *line = (TouchedLine){place, .touches = g_array_new(false, false, sizeof(Touch))};
        g_hash_table_add(lines, line);
    }
    return line;
}

static bool is_wanted(const Selection *selection, const Sample *sample, bool whole) {
    return sample_has_address(sample) &&
           (selection_keeps(selection, sample) ||
            (whole && selection_keeps_time(selection, sample->time_ns)));
}

/* A line weighs no more than its bucket, so the many cold ones need no memory of their own. A hot
 * line's bucket is full by its last sample at the latest. */
void touched_lines_add_hot(GHashTable *lines, const Selection *selection, uint64_t least_weight) {
    uint64_t most_hot = MIN(selection->unfiltered->weight / MAX(least_weight, 1),
                            selection->experiment->samples.count / BUCKETS_PER_HOT_LINE);
    size_t buckets =
        (size_t)1 << g_bit_storage(MAX(most_hot * BUCKETS_PER_HOT_LINE, FEWEST_BUCKETS));
    g_autofree uint64_t *weights = g_new0(uint64_t, buckets);
    FOR_EACH_RECORD (sample, selection->experiment->samples) {
        if (sample->event != selection->event || !is_wanted(selection, sample, true))
            continue;
        LinePlace place = sample_place(selection->experiment, sample);
        if ((weights[line_place_hash(place) & (buckets - 1)] += sample->weight) >= least_weight)
            touched_lines_get(lines, place);
    }
    FOR_EACH_RECORD (store, selection->experiment->loop_stores)
        touched_lines_get(
            lines, place_of(selection->experiment, store->thread, store->object, store->address));
}

static Touch touch_of_sample(const Selection *selection, const Sample *sample) {
    const Experiment *experiment = selection->experiment;
    return (Touch){
        .time_ns = sample->time_ns,
        .period_ns = sample->weight,
        .weight = sample->event == selection->event ? sample->weight : 0,
        .address = sample->address,
        .thread = sample->thread,
        .object = sample->object,
        .stack = sample->stack,
        .location = experiment->stacks.at[sample->stack].location,
        .cpu = sample->cpu,
        .size = sample->size,
        .flags = sample->flags,
        .source =
            experiment->events.at[sample->event].type == EVENT_TIME ? TOUCH_SAMPLED : TOUCH_PRECISE,
        .exact = true,
    };
}

static Touch touch_of_hit(const WatchHit *hit) {
    return (Touch){
        .time_ns = hit->time_ns,
        .window_ns = hit->window_ns,
        .address = hit->address,
        .thread = hit->thread,
        .object = hit->object,
        .location = hit->location,
        .cpu = hit->cpu,
        .size = hit->size,
        .flags = hit->flags,
        .source = TOUCH_WATCHED,
        .exact = hit->exact,
    };
}

static void add_loop_sample(GHashTable *lines, const Selection *selection, const Sample *sample) {
    const LoopStore *store = &selection->experiment->loop_stores.at[sample->loop_store];
    LinePlace place = place_of(selection->experiment, store->thread, store->object, store->address);
    TouchedLine *line = g_hash_table_lookup(lines, &place);
    if (!line || sample->event != selection->event ||
        !selection_keeps_time(selection, sample->time_ns) ||
        reasons_of_running(reasons_of(selection->profile), sample->stack) != REASON_NONE)
        return;
    bool selected = selection_keeps_loop_store(selection, sample);
    uint64_t queued = sample->flags & SAMPLE_QUEUED ? sample->weight : 0;
    line->loop_weight += sample->weight;
    line->queued_weight += queued;
    line->selected |= selected;
    line->selected_queued_weight += selected ? queued : 0;
}

static gint earlier_touch(gconstpointer left, gconstpointer right) {
    const Touch *a = left, *b = right;
    return ORDER(a->time_ns, b->time_ns);
}

static void sort_touches(gpointer line, gpointer, gpointer) {
    g_array_sort(((TouchedLine *)line)->touches, earlier_touch);
}

void touched_lines_fill(GHashTable *lines, const Selection *selection, bool whole) {
    const Experiment *experiment = selection->experiment;
    if (!g_hash_table_size(lines))
        return;
    FOR_EACH_RECORD (sample, experiment->samples) {
        if (whole && sample->loop_store)
            add_loop_sample(lines, selection, sample);
        if (!is_wanted(selection, sample, whole))
            continue;
        LinePlace place = sample_place(experiment, sample);
        TouchedLine *line = g_hash_table_lookup(lines, &place);
        if (!line)
            continue;
        Touch touch = touch_of_sample(selection, sample);
        g_array_append_val(line->touches, touch);
        line->weight += touch.weight;
        if (selection_keeps(selection, sample)) {
            line->selected = true;
            line->selected_weight += touch.weight;
        }
    }
    FOR_EACH_RECORD (hit, experiment->watch_hits) {
        LinePlace place = place_of(experiment, hit->thread, hit->object, hit->address);
        TouchedLine *line = whole ? g_hash_table_lookup(lines, &place) : nullptr;
        Touch touch = touch_of_hit(hit);
        if (line && selection_keeps_time(selection, hit->time_ns))
            g_array_append_val(line->touches, touch);
    }
    g_hash_table_foreach(lines, sort_touches, nullptr);
}

Id touch_site(const Profile *profile, const Touch *touch) {
    const OwnCode *own = own_code_of(profile);
    return touch->stack ? own_code_site(own, touch->stack)
                        : own_code_location_site(own, touch->location);
}
