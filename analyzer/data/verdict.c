#include "analyzer/data/verdict.h"

#include "common/arithmetic.h"

/* A byte counts as a thread's if it has this fraction of the touches of the thread's busiest byte.
 * Hits count accesses, while samples favour the one access that waits for the line. */
enum { HIT_FRACTION = 8, SAMPLE_FRACTION = 32, LEAST_TOUCHES = 2 };

typedef struct {
    uint32_t of_byte[CACHELINE_BYTES];
} ByteCounts;

typedef struct {
    uint64_t contending;
    ByteCounts touches[2], writes[2]; /* indexed by whether they are hits */
} Tally;

#define FOR_EACH_BYTE(byte, mask)                                                       \
    for (uint64_t rest_ = (mask), byte; rest_ && (byte = __builtin_ctzll(rest_), true); \
         rest_ &= rest_ - 1)

static void count_touch(Tally *tally, const Touch *touch) {
    bool is_hit = touch->source == TOUCH_WATCHED;
    tally->contending++;
    FOR_EACH_BYTE (byte, touch_bytes(touch)) {
        tally->touches[is_hit].of_byte[byte]++;
        tally->writes[is_hit].of_byte[byte] += (touch->flags & SAMPLE_MODIFIES) != 0;
    }
}

static uint64_t usual_bytes(const ByteCounts counts[2]) {
    uint64_t bytes = 0;
    for (unsigned is_hit = 0; is_hit < 2; is_hit++) {
        uint32_t most = 0;
        for (unsigned byte = 0; byte < CACHELINE_BYTES; byte++)
            most = MAX(most, counts[is_hit].of_byte[byte]);
        uint32_t least = MAX(LEAST_TOUCHES, most / (is_hit ? HIT_FRACTION : SAMPLE_FRACTION));
        for (unsigned byte = 0; byte < CACHELINE_BYTES; byte++)
            bytes |= (uint64_t)(counts[is_hit].of_byte[byte] >= least) << byte;
    }
    return bytes;
}

static gint contender_order(gconstpointer left, gconstpointer right) {
    const Contender *a = left, *b = right;
    return ORDER(a->thread, b->thread);
}

static void find_contenders(Judgement *judgement, const TouchedLine *line, const bool *contends) {
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    FOR_EACH_TOUCH (touch, line) {
        if (!*contends++ || !touch->exact)
            continue;
        Tally *tally = g_hash_table_lookup(tallies, GUINT_TO_POINTER(touch->thread));
        if (!tally)
            g_hash_table_insert(tallies, GUINT_TO_POINTER(touch->thread), tally = g_new0(Tally, 1));
        count_touch(tally, touch);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tallies);
    uint64_t touched = 0, written = 0;
    for (void *thread, *value; g_hash_table_iter_next(&iterator, &thread, &value);) {
        const Tally *tally = value;
        Contender contender = {GPOINTER_TO_UINT(thread), usual_bytes(tally->touches),
                               usual_bytes(tally->writes), tally->contending};
        contender.touched |= contender.written;
        if (!contender.touched)
            continue;
        g_array_append_val(judgement->contenders, contender);
        judgement->common_bytes |= (contender.written & touched) | (contender.touched & written);
        touched |= contender.touched;
        written |= contender.written;
    }
    g_array_sort(judgement->contenders, contender_order);
}

const Contender *judgement_contender(const Judgement *judgement, Id thread) {
    guint index;
    if (!g_array_binary_search(judgement->contenders, &(Contender){.thread = thread},
                               contender_order, &index))
        return nullptr;
    return &g_array_index(judgement->contenders, Contender, index);
}

bool judgement_involves(const Judgement *judgement, const Touch *touch) {
    const Contender *contender = judgement_contender(judgement, touch->thread);
    return contender && touch->exact && touch_bytes(touch) & contender->touched;
}

/* For a line with both kinds of sharing: whether most of its samples are on bytes that most of the
 * other contention leaves alone, so that moving them apart would help. */
static bool is_mostly_private(const Judgement *judgement, const TouchedLine *line) {
    uint64_t all = 0, on_byte[CACHELINE_BYTES] = {};
    for (guint i = 0; i < judgement->contenders->len; i++) {
        const Contender *contender = &g_array_index(judgement->contenders, Contender, i);
        all += contender->contending;
        FOR_EACH_BYTE (byte, contender->touched)
            on_byte[byte] += contender->contending;
    }
    uint64_t samples = 0, private = 0;
    FOR_EACH_TOUCH (touch, line) {
        if (touch->source == TOUCH_WATCHED || !judgement_involves(judgement, touch))
            continue;
        const Contender *own = judgement_contender(judgement, touch->thread);
        uint64_t most = 0;
        FOR_EACH_BYTE (byte, touch_bytes(touch) & own->touched)
            most = MAX(most, on_byte[byte]);
        samples++;
        private += 2 * (most - own->contending) < all - own->contending;
    }
    return 3 * private > 2 * samples;
}

/* A few samples spread over the line are apart by chance alone. */
static bool bytes_are_settled(const Judgement *judgement, const TouchedLine *line,
                              const bool *contends) {
    uint64_t count = 0, usual = 0;
    FOR_EACH_TOUCH (touch, line)
        if (*contends++ && touch->exact) {
            count++;
            usual += judgement_involves(judgement, touch);
        }
    return 5 * usual >= 4 * count;
}

/* HITM proves a writer even where only loads were sampled. */
static bool share_bytes(const Judgement *judgement) {
    uint64_t seen = 0, twice = 0, written = 0;
    for (guint i = 0; i < judgement->contenders->len; i++) {
        const Contender *contender = &g_array_index(judgement->contenders, Contender, i);
        twice |= seen & contender->touched;
        seen |= contender->touched;
        written |= contender->written;
    }
    return written ? judgement->common_bytes : twice;
}

Judgement judge_line(const Profile *profile, const TouchedLine *line) {
    g_autofree bool *contends = g_new0(bool, line->touches->len);
    Judgement judgement = {
        .interleaving = find_interleaving(profile, line, contends),
        .contenders = g_array_new(false, false, sizeof(Contender)),
    };
    if (judgement.interleaving.evidence == EVIDENCE_NONE)
        return judgement;
    find_contenders(&judgement, line, contends);
    if (judgement.contenders->len < 2)
        judgement.verdict = VERDICT_UNSURE;
    else if (share_bytes(&judgement) && !is_mostly_private(&judgement, line))
        judgement.verdict = VERDICT_TRUE;
    else
        judgement.verdict =
            bytes_are_settled(&judgement, line, contends) ? VERDICT_FALSE : VERDICT_UNSURE;
    return judgement;
}

void judgement_clear(Judgement *judgement) {
    g_clear_pointer(&judgement->contenders, g_array_unref);
}
