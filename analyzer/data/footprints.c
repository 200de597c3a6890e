#include "analyzer/data/footprints.h"

#include "analyzer/data/data_names.h"
#include "common/arithmetic.h"

/* A map from a key and a place to a footprint. There may be an entry for every sample, so it is
 * flat. */
typedef struct {
    LinePlace place;
    uint32_t key;
    uint32_t footprint; /* one more than its index; 0 in a free slot */
    uint64_t lines;     /* a bit for each line of the place's page that was touched */
} Slot;
G_STATIC_ASSERT(PAGE_BYTES / CACHELINE_BYTES <= 64);

typedef struct {
    Slot *slots;
    size_t size, count;
} Seen;

/* The places of a process have a map to themselves, which stays in the caches while it runs. */
enum { PLACE_MAPS = 1024 };

typedef struct {
    const Selection *selection;
    const DataNames *names;
    Grouping grouping;
    GArray *footprints;
    Seen keys, threads, places[PLACE_MAPS];
} Census;

static Slot *probe(const Seen *seen, uint32_t key, LinePlace place) {
    for (size_t at = line_place_hash(place) + key * 40503u;; at++) {
        Slot *slot = &seen->slots[at & (seen->size - 1)];
        if (!slot->footprint || (slot->key == key && line_place_equal(slot->place, place)))
            return slot;
    }
}

/* The caller sets `footprint` in a slot that is new. */
static Slot *see(Seen *seen, uint32_t key, LinePlace place) {
    if (4 * seen->count >= 3 * seen->size) {
        Seen larger = {nullptr, MAX(2 * seen->size, 256), seen->count};
        /* Fresh pages that are read before they are written would fault twice. */
        larger.slots = memset(g_new(Slot, larger.size), 0, larger.size * sizeof(Slot));
        for (size_t i = 0; i < seen->size; i++)
            if (seen->slots[i].footprint)
                *probe(&larger, seen->slots[i].key, seen->slots[i].place) = seen->slots[i];
        g_free(seen->slots);
        *seen = larger;
    }
    Slot *slot = probe(seen, key, place);
    if (!slot->footprint) {
        *slot = (Slot){.place = place, .key = key};
        seen->count++;
    }
    return slot;
}

static Footprint *footprint_at(const Census *census, uint32_t number) {
    return &g_array_index(census->footprints, Footprint, number - 1);
}

static uint32_t start_footprint(Census *census, uint32_t key, const Sample *sample) {
    Footprint fresh = {.key = key, .sample = sample, .threads = 1};
    g_array_append_val(census->footprints, fresh);
    return census->footprints->len;
}

/* Counts the sample's line and page if they are new to its footprint, whose number it gives. */
static uint32_t add_place(Census *census, uint32_t key, const Sample *sample) {
    LinePlace place = sample_place(census->selection->experiment, sample);
    uint64_t line = UINT64_C(1) << place.offset % PAGE_BYTES / CACHELINE_BYTES;
    if (census->grouping != GROUP_BY_CACHELINE)
        place.offset -= place.offset % PAGE_BYTES;
    Slot *slot = see(&census->places[(place.device + place.inode) % PLACE_MAPS], key, place);
    if (!slot->footprint) {
        Slot *group =
            census->grouping == GROUP_BY_KEY ? see(&census->keys, key, (LinePlace){}) : slot;
        if (!group->footprint)
            group->footprint = start_footprint(census, key, sample);
        slot->footprint = group->footprint;
        footprint_at(census, slot->footprint)->pages++;
    }
    footprint_at(census, slot->footprint)->cachelines += !(slot->lines & line);
    slot->lines |= line;
    return slot->footprint;
}

static void add_sample(Census *census, uint32_t key, const Sample *sample) {
    const Experiment *experiment = census->selection->experiment;
    uint32_t number = add_place(census, key, sample);
    Footprint *footprint = footprint_at(census, number);
    if (sample->thread != footprint->sample->thread) {
        Slot *thread = see(&census->threads, number, (LinePlace){.device = sample->thread});
        footprint->threads += !thread->footprint;
        thread->footprint = number;
    }
    const ObjectName *names = census->names->objects;
    footprint->mixed |= names[sample->object].variable != names[footprint->sample->object].variable;
    footprint->weight += sample->event == census->selection->event ? sample->weight : 0;
    footprint->samples++;
    footprint->reads += (sample->flags & SAMPLE_READ) != 0;
    footprint->writes += (sample->flags & SAMPLE_WRITE) != 0;
    footprint->precise |= experiment->events.at[sample->event].type == EVENT_MEMORY;
    footprint->timed_samples += sample->latency != 0;
    footprint->latency += sample->latency;
    footprint->llc_misses += sample->level > LEVEL_L3;
}

GArray *footprints_new(const Selection *selection, Grouping grouping, SampleKey *key_of,
                       void *context) {
    Census census = {selection, data_names_of(selection->profile), grouping,
                     .footprints = g_array_new(false, false, sizeof(Footprint))};
    FOR_EACH_RECORD (sample, selection->experiment->samples)
        if (sample_has_address(sample) && selection_keeps(selection, sample))
            add_sample(&census, key_of ? key_of(context, sample) : 0, sample);
    g_free(census.keys.slots);
    g_free(census.threads.slots);
    for (unsigned i = 0; i < PLACE_MAPS; i++)
        g_free(census.places[i].slots);
    return census.footprints;
}

static gint hotter_footprint(gconstpointer left, gconstpointer right) {
    const Footprint *a = left, *b = right;
    return ORDER(b->weight, a->weight) ?: ORDER(b->samples, a->samples);
}

GArray *footprints_hottest(const GArray *all, unsigned least_threads, unsigned top,
                           size_t *omitted) {
    GArray *best = g_array_new(false, false, sizeof(Footprint));
    size_t count = 0;
    bool has_cut = false;
    for (guint i = 0; i < all->len; i++) {
        const Footprint *footprint = &g_array_index(all, Footprint, i);
        if (footprint->threads < least_threads)
            continue;
        count++;
        if (!has_cut || hotter_footprint(footprint, &g_array_index(best, Footprint, top - 1)) < 0)
            g_array_append_vals(best, footprint, 1);
        if (best->len / 2 >= top) {
            g_array_sort(best, hotter_footprint);
            g_array_set_size(best, top);
            has_cut = true;
        }
    }
    g_array_sort(best, hotter_footprint);
    *omitted = count - MIN(count, top);
    return g_array_set_size(best, MIN(count, top));
}
