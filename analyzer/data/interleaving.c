#include "analyzer/data/interleaving.h"

#include "analyzer/data/lifetimes.h"
#include "common/clock.h"

/* A round trip is the line's leaving a thread and coming back. A watched thread is slowed to one
 * access a trap, so the hits between two of its own count the accesses between two handovers. */
constexpr uint64_t LONGEST_TRIP_NS = 200 * MICROSECOND_NS;
constexpr uint64_t HITM_REACH_NS = 5 * MILLISECOND_NS;
enum {
    LONGEST_TRIP_HITS = 16,
    LOOK_BACK = 32, /* touches: keeps the work linear */
    LEAST_TRIPS = 6,
    REFUTING_WINDOWS = 4,
    LEAST_SANDWICHES = 8,
    LEAST_COINCIDENCES = 5,
    LEAST_HITMS = 4,
};

/* The touches of one source, in order of time. */
typedef struct {
    const Profile *profile;
    const TouchedLine *line;
    const Touch **at;
    size_t count;
    bool *marks; /* by the index of a touch in the line */
} Series;

static Series series_new(const Profile *profile, const TouchedLine *line, TouchSource source) {
    size_t room = line->touches->len;
    Series series = {profile, line, g_new(const Touch *, room), 0, g_new0(bool, room)};
    FOR_EACH_TOUCH (touch, line)
        if (touch->source == source)
            series.at[series.count++] = touch;
    return series;
}

static void series_clear(Series *series) {
    g_free(series->at);
    g_free(series->marks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Series, series_clear)

static bool *mark_of(const Series *series, const Touch *touch) {
    return &series->marks[touch - (const Touch *)series->line->touches->data];
}

static void keep_marks(const Series *series, bool *contends) {
    for (size_t i = 0; i < series->line->touches->len; i++)
        contends[i] |= series->marks[i];
}

/* Threads that share a CPU share its cache too. */
static bool are_rivals(const Series *series, const Touch *a, const Touch *b) {
    bool same_cpu = a->cpu == b->cpu && (a->source == TOUCH_WATCHED ||
                                         profile_measured(series->profile, MEASURED_CPU_NUMBERS));
    return a->thread != b->thread && !same_cpu && !memory_was_reused(series->profile, a, b);
}

/* With a write at only one of its ends, a trip may span no more than the change from a phase in
 * which one thread writes to one in which all read. */
typedef enum { TRIP_NONE, TRIP_BESIDE_WRITE, TRIP_AMID_WRITES } Trip;

/* Marks the rivals' touches between two of one thread's, if any of them all is a write. */
static Trip mark_trip(const Series *series, size_t first, size_t last) {
    const Touch *out = series->at[first], *back = series->at[last];
    bool ends_write = out->flags & SAMPLE_MODIFIES && back->flags & SAMPLE_MODIFIES;
    Trip trip = TRIP_NONE;
    for (size_t i = MAX(first + 1, last - MIN(last, LOOK_BACK)); i < last; i++) {
        const Touch *between = series->at[i];
        if ((out->flags | between->flags | back->flags) & SAMPLE_MODIFIES &&
            are_rivals(series, between, out) && are_rivals(series, between, back)) {
            *mark_of(series, out) = *mark_of(series, between) = *mark_of(series, back) = true;
            bool amid = ends_write || between->flags & SAMPLE_MODIFIES;
            trip = MAX(trip, amid ? TRIP_AMID_WRITES : TRIP_BESIDE_WRITE);
        }
    }
    return trip;
}

/* The hits from `first` up to `end` are one window's. */
static unsigned count_trips(const Series *hits, size_t first, size_t end, bool *joint) {
    unsigned trips = 0;
    for (size_t i = first + 1; i < end; i++) {
        const Touch *hit = hits->at[i];
        *joint |= are_rivals(hits, hit, hits->at[i - 1]);
        size_t own = i - 1;
        while (own > first && i - own <= LONGEST_TRIP_HITS && hits->at[own]->thread != hit->thread)
            own--;
        if (hits->at[own]->thread == hit->thread &&
            hit->time_ns - hits->at[own]->time_ns <= LONGEST_TRIP_NS)
            trips += mark_trip(hits, own, i) != TRIP_NONE;
    }
    return trips;
}

typedef struct {
    unsigned of_word[CACHELINE_BYTES / sizeof(uint64_t)], most;
    size_t most_at; /* the hit with which a word first had the most */
} WordHits;

/* Each watchpoint stops at the same number of hits. After a thread's busiest has, the rest of the
 * window would make its rarest read look as usual. */
static void unmark_late_reads(const Series *hits, size_t first, size_t end) {
    g_autoptr(GHashTable) threads = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    for (size_t i = first; i < end; i++) {
        const Touch *hit = hits->at[i];
        WordHits *words = g_hash_table_lookup(threads, GUINT_TO_POINTER(hit->thread));
        if (!words)
            g_hash_table_insert(threads, GUINT_TO_POINTER(hit->thread),
                                words = g_new0(WordHits, 1));
        if (++words->of_word[hit->address % CACHELINE_BYTES / sizeof(uint64_t)] > words->most) {
            words->most++;
            words->most_at = i;
        }
    }
    for (size_t i = first; i < end; i++) {
        const Touch *hit = hits->at[i];
        const WordHits *words = g_hash_table_lookup(threads, GUINT_TO_POINTER(hit->thread));
        if (i > words->most_at && !(hit->flags & SAMPLE_MODIFIES))
            *mark_of(hits, hit) = false;
    }
}

typedef struct {
    Id thread;
    uint64_t last_ns, gap_ns;
} Pace;

/* Compares the two threads whose hits follow each other fastest. */
static uint64_t visit_gap_ns(const Series *hits) {
    g_autoptr(GHashTable) paces = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    Pace fastest = {.gap_ns = NEVER_NS}, second = fastest;
    for (size_t i = 0; i < hits->count; i++) {
        const Touch *hit = hits->at[i];
        Pace *pace = g_hash_table_lookup(paces, GUINT_TO_POINTER(hit->thread));
        if (!pace)
            g_hash_table_insert(paces, GUINT_TO_POINTER(hit->thread), pace = g_new0(Pace, 1));
        *pace = (Pace){hit->thread, hit->time_ns,
                       pace->thread ? hit->time_ns - pace->last_ns : NEVER_NS};
        if (pace->gap_ns < fastest.gap_ns) {
            second = pace->thread == fastest.thread ? second : fastest;
            fastest = *pace;
        } else if (pace->thread != fastest.thread && pace->gap_ns < second.gap_ns)
            second = *pace;
    }
    /* The fastest pace is that of the traps themselves. */
    return second.gap_ns != NEVER_NS && second.gap_ns / 2 > fastest.gap_ns
               ? second.gap_ns - fastest.gap_ns
               : 0;
}

typedef enum { WATCH_SILENT, WATCH_PROVES, WATCH_REFUTES } WatchResult;

static WatchResult judge_hits(const Series *hits) {
    uint64_t trips = 0, joint_windows = 0;
    for (size_t first = 0, end = 0; first < hits->count; first = end) {
        while (end < hits->count && hits->at[end]->window_ns == hits->at[first]->window_ns)
            end++;
        bool joint = false;
        trips += count_trips(hits, first, end, &joint);
        joint_windows += joint;
        unmark_late_reads(hits, first, end);
    }
    if (trips >= LEAST_TRIPS && trips >= joint_windows)
        return WATCH_PROVES;
    return joint_windows >= REFUTING_WINDOWS ? WATCH_REFUTES : WATCH_SILENT;
}

typedef struct {
    size_t last; /* in the series */
    uint64_t samples;
    uint64_t continued; /* samples that came straight after another on the line */
    uint64_t writes, coinciding_writes;
} Visitor;

/* A thread that runs meanwhile has a sample within half a period of any moment. */
static void mark_coincidences(const Series *samples, size_t index) {
    const Touch *sample = samples->at[index];
    for (size_t i = index; i-- > 0 && index - i <= LOOK_BACK;) {
        const Touch *other = samples->at[i];
        if (sample->time_ns - other->time_ns > sample->period_ns / 2)
            break;
        if ((sample->flags | other->flags) & SAMPLE_MODIFIES && are_rivals(samples, sample, other))
            *mark_of(samples, sample) = *mark_of(samples, other) = true;
    }
}

static Visitor *visitor_of(GHashTable *visitors, Id thread) {
    Visitor *visitor = g_hash_table_lookup(visitors, GUINT_TO_POINTER(thread));
    if (!visitor)
        g_hash_table_insert(visitors, GUINT_TO_POINTER(thread), visitor = g_new0(Visitor, 1));
    return visitor;
}

/* If the others are on the line while a thread writes, its writes coincide with their samples as
 * often as those follow each other. Threads that take turns coincide only as a turn ends. */
static bool writes_coincide(const Series *samples, GHashTable *visitors) {
    uint64_t continued = 0;
    g_autoptr(GList) all = g_hash_table_get_values(visitors);
    for (GList *link = all; link; link = link->next)
        continued += ((Visitor *)link->data)->continued;
    for (GList *link = all; link; link = link->next) {
        const Visitor *writer = link->data;
        if (writer->coinciding_writes < LEAST_COINCIDENCES)
            continue;
        double presence =
            (double)(continued - writer->continued) / (samples->count - writer->samples);
        if (writer->coinciding_writes >= 0.6 * presence * writer->writes)
            return true;
    }
    return false;
}

/* A sandwich is a rival's sample between two consecutive samples of a thread, all on the line. */
static bool judge_samples(const Series *samples) {
    g_autoptr(GHashTable) visitors = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    for (size_t i = 0; i < samples->count; i++)
        mark_coincidences(samples, i);
    for (size_t i = 0; i < samples->count; i++) {
        const Touch *sample = samples->at[i];
        if (sample->flags & SAMPLE_MODIFIES) {
            Visitor *visitor = visitor_of(visitors, sample->thread);
            visitor->writes++;
            visitor->coinciding_writes += *mark_of(samples, sample);
        }
    }
    uint64_t sandwiches = 0;
    for (size_t i = 0; i < samples->count; i++) {
        const Touch *sample = samples->at[i];
        Visitor *visitor = visitor_of(visitors, sample->thread);
        if (visitor->samples++ &&
            sample->time_ns - samples->at[visitor->last]->time_ns <= sample->period_ns * 3 / 2) {
            visitor->continued++;
            sandwiches += mark_trip(samples, visitor->last, i) == TRIP_AMID_WRITES;
        }
        visitor->last = i;
    }
    return sandwiches >= MAX(LEAST_SANDWICHES, samples->count / 50) ||
           writes_coincide(samples, visitors);
}

/* A handover between phases is one HITM among very many accesses, and is hardly ever sampled. */
static bool judge_precise(const Series *samples) {
    for (size_t i = 0; i < samples->count; i++)
        for (size_t j = i; j-- > 0 && i - j <= LOOK_BACK;) {
            const Touch *sample = samples->at[i], *other = samples->at[j];
            if (sample->time_ns - other->time_ns > HITM_REACH_NS)
                break;
            if (are_rivals(samples, sample, other))
                *mark_of(samples, sample) = *mark_of(samples, other) = true;
        }
    size_t hitms = 0;
    for (size_t i = 0; i < samples->count; i++)
        hitms += samples->at[i]->flags & SAMPLE_HITM && *mark_of(samples, samples->at[i]);
    return hitms >= LEAST_HITMS;
}

Interleaving find_interleaving(const Profile *profile, const TouchedLine *line, bool *contends) {
    Interleaving found = {EVIDENCE_NONE, 0};
    g_auto(Series) hits = series_new(profile, line, TOUCH_WATCHED);
    g_auto(Series) samples = series_new(profile, line, TOUCH_SAMPLED);
    g_auto(Series) precise = series_new(profile, line, TOUCH_PRECISE);
    WatchResult watched = judge_hits(&hits);
    if (watched != WATCH_REFUTES && judge_samples(&samples)) {
        found.evidence = EVIDENCE_SAMPLED;
        keep_marks(&samples, contends);
    }
    if (watched == WATCH_PROVES) {
        found = (Interleaving){EVIDENCE_WATCHED, visit_gap_ns(&hits)};
        keep_marks(&hits, contends);
    }
    if (judge_precise(&precise)) {
        found.evidence = EVIDENCE_HITM;
        keep_marks(&precise, contends);
    }
    return found;
}
