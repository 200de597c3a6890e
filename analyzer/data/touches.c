#include "analyzer/data/touches.h"

#include "analyzer/threads/own_code.h"

enum { BUCKET_COUNT = 1 << 14 };

LinePlace place_of(const Experiment *experiment, Id thread, Id object, uint64_t address) {
    Id process = experiment->threads.at[thread].process;
    LinePlace place = line_place(&experiment->objects.at[object], process, address);
    if (place.inode)
        place.device ^= (uint64_t)experiment->runs.at[experiment->processes.at[process].run].host
                        << 32;
    return place;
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

static void add_touch(GHashTable *lines, LinePlace place, const Touch *touch, bool selected) {
    TouchedLine *line = g_hash_table_lookup(lines, &place);
    if (!line) {
        line = g_new(TouchedLine, 1);
        *line = (TouchedLine){place, g_array_new(false, false, sizeof(Touch)), 0, false};
        g_hash_table_add(lines, line);
    }
    g_array_append_vals(line->touches, touch, 1);
    line->weight += touch->weight;
    line->selected |= selected;
}

static bool is_wanted(const Selection *selection, const Sample *sample, bool whole) {
    return sample_has_address(sample) &&
           (selection_keeps(selection, sample) ||
            (whole && selection_keeps_time(selection, sample->time_ns)));
}

/* A line weighs no more than its bucket, so the many cold ones need no memory of their own. */
static uint64_t *weigh_buckets(const Selection *selection, bool whole) {
    uint64_t *weights = g_new0(uint64_t, BUCKET_COUNT);
    FOR_EACH_RECORD (sample, selection->experiment->samples) {
        if (sample->event != selection->event || !is_wanted(selection, sample, whole))
            continue;
        LinePlace place =
            place_of(selection->experiment, sample->thread, sample->object, sample->address);
        weights[line_place_hash(place) % BUCKET_COUNT] += sample->weight;
    }
    return weights;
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

static gint earlier_touch(gconstpointer left, gconstpointer right) {
    const Touch *a = left, *b = right;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static void sort_touches(gpointer line, gpointer same G_GNUC_UNUSED, gpointer none G_GNUC_UNUSED) {
    g_array_sort(((TouchedLine *)line)->touches, earlier_touch);
}

GHashTable *touched_lines_new(const Selection *selection, uint64_t least_weight, bool whole) {
    const Experiment *experiment = selection->experiment;
    GHashTable *lines = g_hash_table_new_full(place_hash, place_equal, touched_line_free, NULL);
    g_autofree uint64_t *weights = weigh_buckets(selection, whole);
    FOR_EACH_RECORD (sample, experiment->samples) {
        if (!is_wanted(selection, sample, whole))
            continue;
        LinePlace place = place_of(experiment, sample->thread, sample->object, sample->address);
        if (weights[line_place_hash(place) % BUCKET_COUNT] >= least_weight) {
            Touch touch = touch_of_sample(selection, sample);
            add_touch(lines, place, &touch, selection_keeps(selection, sample));
        }
    }
    FOR_EACH_RECORD (hit, experiment->watch_hits) {
        LinePlace place = place_of(experiment, hit->thread, hit->object, hit->address);
        if (whole && g_hash_table_contains(lines, &place) &&
            selection_keeps_time(selection, hit->time_ns)) {
            Touch touch = touch_of_hit(hit);
            add_touch(lines, place, &touch, false);
        }
    }
    g_hash_table_foreach(lines, sort_touches, NULL);
    return lines;
}

Id touch_site(const Profile *profile, const Touch *touch) {
    const OwnCode *own = own_code_of(profile);
    return touch->stack ? own_code_site(own, touch->stack)
                        : own_code_location_site(own, touch->location);
}
