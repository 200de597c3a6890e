#include "analyzer/threads/unsampled.h"

#include "common/arithmetic.h"
#include "common/clock.h"

/* How far from a gap a sample at a system call may be, to speak for it. */
enum { WITNESS_REACH = 12 };
constexpr uint64_t WITNESS_REACH_NS = 50 * MILLISECOND_NS;

typedef struct {
    const Sample *samples;
    const Id *ids; /* of the thread's samples, in order of time */
    size_t count;
    const Reasons *reasons;
    GArray *stretches;
} Search;

static const Sample *sample_at(const Search *search, size_t index) {
    return &search->samples[search->ids[index]];
}

/* The nearest sample at a system call to the gap before sample `index`. */
static const Sample *find_witness(const Search *search, size_t index, const Stretch *gap) {
    for (size_t turn = 0; turn < 2 * WITNESS_REACH; turn++) {
        size_t at = turn % 2 ? index - 1 - turn / 2 : index + turn / 2;
        if (at >= search->count)
            continue;
        const Sample *sample = sample_at(search, at);
        if (reasons_at_system_call(search->reasons, sample->stack) &&
            sample->time_ns + WITNESS_REACH_NS >= gap->start_ns &&
            sample->time_ns <= gap->start_ns + gap->length_ns + WITNESS_REACH_NS)
            return sample;
    }
    return nullptr;
}

/* The part of `slice` between sample `index` and the one before it, that neither stands for. */
static Stretch gap_before(const Search *search, const Slice *slice, size_t index) {
    uint64_t from_ns = slice->start_ns, to_ns = slice->start_ns + slice->length_ns;
    if (index)
        from_ns = MAX(from_ns, sample_at(search, index - 1)->time_ns);
    if (index < search->count) {
        const Sample *sample = sample_at(search, index);
        /* Timers jitter, so a gap counts only if a sample is missing from it. */
        if (index &&
            sample->time_ns - sample_at(search, index - 1)->time_ns < sample->weight * 3 / 2)
            to_ns = from_ns;
        to_ns = MIN(to_ns, sample->time_ns - MIN(sample->weight, sample->time_ns));
    }
    return (Stretch){.start_ns = from_ns,
                     .length_ns = to_ns - MIN(from_ns, to_ns),
                     .thread = slice->thread,
                     .cpu = slice->cpu};
}

/* Spreads `ns` over the gaps around the slice's samples, which are from `first` up to `end`. */
static void fill_gaps(Search *search, const Slice *slice, size_t first, size_t end, uint64_t ns) {
    uint64_t gaps_ns = 0;
    for (size_t index = first; index <= end; index++)
        gaps_ns += gap_before(search, slice, index).length_ns;
    for (size_t index = first; index <= end && ns; index++) {
        Stretch gap = gap_before(search, slice, index);
        if (!gaps_ns)
            gap.start_ns = slice->start_ns, gap.length_ns = gaps_ns = MAX(slice->length_ns, 1);
        gap.ns = part_of(ns, MIN(gap.length_ns, gaps_ns), gaps_ns);
        gaps_ns -= gap.length_ns;
        ns -= gap.ns;
        if (!gap.ns)
            continue;
        const Sample *witness = find_witness(search, index, &gap);
        gap.reason = witness ? reasons_of_running(search->reasons, witness->stack) : REASON_NONE;
        gap.state = gap.reason ? STATE_SPIN : STATE_WORK;
        gap.stack = gap.reason ? witness->stack : 0;
        g_array_append_val(search->stretches, gap);
    }
}

/* A sample may stand for time of earlier slices, which has then been counted twice. */
static void take_back(GArray *stretches, unsigned first, uint64_t excess_ns) {
    for (unsigned i = stretches->len; i > first && excess_ns; i--) {
        Stretch *stretch = &g_array_index(stretches, Stretch, i - 1);
        uint64_t taken_ns = MIN(stretch->ns, excess_ns);
        stretch->ns -= taken_ns;
        excess_ns -= taken_ns;
    }
}

void unsampled_find(const Profile *profile, const ThreadOrder *samples, const ThreadOrder *slices,
                    Id thread, GArray *stretches) {
    const Experiment *experiment = profile->experiment;
    Search search = {experiment->samples.at, samples->ids + samples->start[thread],
                     samples->start[thread + 1] - samples->start[thread], reasons_of(profile),
                     stretches};
    unsigned first_stretch = stretches->len;
    uint64_t running_ns = 0, explained_ns = 0;
    size_t end = 0;
    FOR_EACH_OF_THREAD (id, *slices, thread) {
        const Slice *slice = &experiment->slices.at[*id];
        size_t first = end;
        while (end < search.count &&
               sample_at(&search, end)->time_ns <= slice->start_ns + slice->length_ns)
            explained_ns += sample_at(&search, end++)->weight;
        running_ns += MIN(slice->running_ns, slice->length_ns);
        if (running_ns > explained_ns) {
            fill_gaps(&search, slice, first, end, running_ns - explained_ns);
            explained_ns = running_ns;
        }
    }
    take_back(stretches, first_stretch, explained_ns - running_ns);
}
