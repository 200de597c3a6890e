#include "analyzer/data/footprints.h"

#include "analyzer/data/data_names.h"

typedef struct {
    uint32_t key;
    Id sample;
    LinePlace place;
} Entry;

#define COMPARE(a, b) \
    if ((a) != (b))   \
    return (a) < (b) ? -1 : 1

static gint entry_order(gconstpointer left, gconstpointer right) {
    const Entry *a = left, *b = right;
    COMPARE(a->key, b->key);
    COMPARE(a->place.device, b->place.device);
    COMPARE(a->place.inode, b->place.inode);
    COMPARE(a->place.offset, b->place.offset);
    return 0;
}

static gint hotter_footprint(gconstpointer left, gconstpointer right) {
    const Footprint *a = left, *b = right;
    COMPARE(b->weight, a->weight);
    COMPARE(b->samples, a->samples);
    return 0;
}

static bool same_page(LinePlace a, LinePlace b) {
    a.offset /= PAGE_BYTES;
    b.offset /= PAGE_BYTES;
    return line_place_equal(a, b);
}

static GArray *sorted_entries(const Selection *selection, SampleKey *key_of, void *context) {
    const Experiment *experiment = selection->experiment;
    GArray *entries = g_array_new(false, false, sizeof(Entry));
    FOR_EACH_RECORD (sample, experiment->samples)
        if (sample_has_address(sample) && selection_keeps(selection, sample)) {
            Entry entry = {key_of ? key_of(context, sample) : 0, ID_OF(sample, experiment->samples),
                           place_of(experiment, sample->thread, sample->object, sample->address)};
            g_array_append_val(entries, entry);
        }
    g_array_sort(entries, entry_order);
    return entries;
}

static void add_sample(const Selection *selection, const DataNames *names, Footprint *footprint,
                       const Sample *sample) {
    footprint->weight += sample->event == selection->event ? sample->weight : 0;
    footprint->mixed |= names->objects[sample->object].variable !=
                        names->objects[footprint->sample->object].variable;
    footprint->samples++;
    footprint->reads += (sample->flags & SAMPLE_READ) != 0;
    footprint->writes += (sample->flags & SAMPLE_WRITE) != 0;
    footprint->precise_samples +=
        selection->experiment->events.at[sample->event].type == EVENT_MEMORY;
    footprint->timed_samples += sample->latency != 0;
    footprint->latency += sample->latency;
    footprint->llc_misses += sample->level > LEVEL_L3;
}

GArray *footprints_new(const Selection *selection, Grouping grouping, SampleKey *key_of,
                       void *context) {
    g_autoptr(GArray) entries = sorted_entries(selection, key_of, context);
    g_autofree uint32_t *counted_in = g_new0(uint32_t, selection->experiment->threads.count);
    const DataNames *names = data_names_of(selection->profile);
    GArray *footprints = g_array_new(false, false, sizeof(Footprint));
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i), *previous = i ? entry - 1 : entry;
        const Sample *sample = &selection->experiment->samples.at[entry->sample];
        bool new_key = !i || entry->key != previous->key;
        bool new_page = new_key || !same_page(entry->place, previous->place);
        bool new_line = new_page || entry->place.offset != previous->place.offset;
        if (grouping == GROUP_BY_KEY ? new_key : grouping == GROUP_BY_PAGE ? new_page : new_line) {
            Footprint fresh = {entry->key, entry->place, .sample = sample};
            g_array_append_val(footprints, fresh);
            new_page = true;
        }
        Footprint *footprint = &g_array_index(footprints, Footprint, footprints->len - 1);
        add_sample(selection, names, footprint, sample);
        footprint->cachelines += new_line;
        footprint->pages += new_page;
        footprint->threads += counted_in[sample->thread] != footprints->len;
        counted_in[sample->thread] = footprints->len;
    }
    g_array_sort(footprints, hotter_footprint);
    return footprints;
}
