#include "collector/unwind/sightings.h"

#include "common/arithmetic.h"
#include "common/clock.h"

/* Sightings further apart than this say nothing of the time between them. */
constexpr uint64_t GAP_LIMIT_NS = 16 * MILLISECOND_NS;
/* How far from a sighting a frame that only ever had one chain of callers is taken to have it. */
constexpr uint64_t NEAR_NS = 100 * MILLISECOND_NS;

enum {
    /* Spans are not added beyond this, which bounds the memory for one thread. */
    SPAN_LIMIT = 1 << 18,
    NOTED_FRAMES = 2048, /* of one stack: the copy of a nearby sample ends among the innermost */
    SHALLOW_SIGHTINGS_NEEDED = 8,
    ALTERNATING_SWINGS = 5,
    /* The share of sightings that disagree with both their neighbours estimates the share of time
     * under callers that came and went unseen (Good and Turing). It must be under one in this. */
    SIGHTINGS_PER_BLIP = 256,
};

/* A stretch of time in which every sighting of a frame showed the same callers. */
typedef struct Span {
    Id callers;
    uint64_t first_ns, last_ns;
    struct Span *older;
} Span;

typedef struct {
    Frame frame;
    Span newest;
    unsigned count;
    unsigned streak; /* sightings since the callers changed */
    Id former;       /* the callers before that */
    unsigned swings; /* changes straight back to them, since any others were seen */
    unsigned blips;  /* streaks of one */
} History;

struct Sightings {
    GHashTable *histories;
    GPtrArray *trail; /* those of the last frames added, outermost first: it spares look-ups */
    size_t span_count;
};

static guint frame_hash(const void *key) {
    const Frame *frame = key;
    return hash_number(frame->place ^ frame->rule->function << 20);
}

static gboolean frame_equal(const void *a, const void *b) {
    return frames_coincide(a, b);
}

static void drop_older(Span *span) {
    for (Span *next, *older = g_steal_pointer(&span->older); older; older = next) {
        next = older->older;
        g_free(older);
    }
}

static void history_free(void *data) {
    History *history = data;
    drop_older(&history->newest);
    g_free(history);
}

Sightings *sightings_new(void) {
    Sightings *sightings = g_new0(Sightings, 1);
    sightings->histories = g_hash_table_new_full(frame_hash, frame_equal, history_free, nullptr);
    sightings->trail = g_ptr_array_new();
    return sightings;
}

void sightings_free(Sightings *sightings) {
    if (!sightings)
        return;
    g_hash_table_unref(sightings->histories);
    g_ptr_array_unref(sightings->trail);
    g_free(sightings);
}

static void history_add(Sightings *sightings, History *history, Id callers, uint64_t time_ns) {
    Span *newest = &history->newest;
    time_ns = MAX(time_ns, newest->last_ns);
    bool changed = callers != newest->callers;
    if (changed) {
        history->blips += history->streak == 1;
        history->swings = callers == history->former ? history->swings + 1 : 0;
        history->former = newest->callers;
        history->streak = 0;
    }
    if (changed || time_ns - newest->last_ns > GAP_LIMIT_NS) {
        Span *older = newest->older;
        if (sightings->span_count < SPAN_LIMIT) {
            older = g_memdup2(newest, sizeof *newest);
            sightings->span_count++;
        }
        *newest = (Span){.callers = callers, .first_ns = time_ns, .older = older};
    }
    newest->last_ns = time_ns;
    history->streak++;
    history->count++;
}

void sightings_add(Sightings *sightings, const Path *path, const Frame *frames, size_t count,
                   uint64_t time_ns) {
    size_t first = count - MIN(count, NOTED_FRAMES);
    g_ptr_array_set_size(sightings->trail, (gint)(count - first));
    for (size_t depth = first; depth < count; depth++) {
        const Frame *frame = &frames[count - 1 - depth];
        Id callers = path_prefix(path, depth);
        History *history = sightings->trail->pdata[depth - first];
        if (!history || !frames_coincide(&history->frame, frame))
            history = g_hash_table_lookup(sightings->histories, frame);
        if (!history && sightings->span_count < SPAN_LIMIT) {
            history = g_new(History, 1);
            *history = (History){.frame = *frame, .newest = {callers, time_ns, time_ns, nullptr}};
            g_hash_table_add(sightings->histories, history);
            sightings->span_count++;
        }
        if (history)
            history_add(sightings, history, callers, time_ns);
        sightings->trail->pdata[depth - first] = history;
    }
}

void sightings_expire(Sightings *sightings, uint64_t time_ns) {
    g_ptr_array_set_size(sightings->trail, 0);
    sightings->span_count = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sightings->histories);
    for (void *key; g_hash_table_iter_next(&iterator, &key, nullptr);) {
        Span *span = &((History *)key)->newest;
        if (span->last_ns < time_ns) {
            g_hash_table_iter_remove(&iterator);
            continue;
        }
        for (sightings->span_count++; span->older && span->older->last_ns >= time_ns;
             span = span->older)
            sightings->span_count++;
        drop_older(span);
    }
}

Familiarity sightings_familiarity(const Sightings *sightings, const Frame *frame) {
    const History *history = g_hash_table_lookup(sightings->histories, frame);
    if (!history)
        return (Familiarity){};
    return (Familiarity){history->streak, history->streak < history->count,
                         history->swings >= ALTERNATING_SWINGS, history->newest.last_ns};
}

Judgement sightings_judge(const Sightings *sightings, const Frame *frame, bool deep,
                          uint64_t time_ns, Id *callers) {
    const History *history = g_hash_table_lookup(sightings->histories, frame);
    if (!history)
        return CALLERS_UNSEEN;
    if ((!deep && history->count < SHALLOW_SIGHTINGS_NEEDED) ||
        history->blips > history->count / SIGHTINGS_PER_BLIP)
        return CALLERS_IN_DOUBT;
    const Span *before = &history->newest, *after = nullptr;
    for (; before && before->first_ns > time_ns; before = before->older)
        after = before;
    *callers = (before ? before : after)->callers;
    if (before && time_ns <= before->last_ns)
        return CALLERS_KNOWN;
    if (history->streak < history->count)
        return CALLERS_IN_DOUBT;
    unsigned near_sides = (before && time_ns - before->last_ns <= NEAR_NS) +
                          (after && after->first_ns - time_ns <= NEAR_NS);
    if (!near_sides)
        return CALLERS_UNSEEN;
    return near_sides == 2 || deep ? CALLERS_KNOWN : CALLERS_LIKELY;
}
