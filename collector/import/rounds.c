#include "collector/import/rounds.h"

#include "common/arithmetic.h"

/* A file that marks no rounds gets one whenever this much waits. */
enum { WAITING_BYTES_LIMIT = 512 << 20 };

struct Rounds {
    TimedHandler *handle;
    void *context;
    GArray *waiting; /* of TimedRecord */
    size_t round_bytes;
    uint64_t newest_ns, safe_ns;
};

static void record_clear(void *pointer) {
    TimedRecord *record = pointer;
    if (record->copied)
        g_free((void *)record->bytes);
}

Rounds *rounds_new(TimedHandler *handle, void *context) {
    Rounds *rounds = g_new(Rounds, 1);
    *rounds = (Rounds){handle, context, .waiting = g_array_new(false, false, sizeof(TimedRecord))};
    g_array_set_clear_func(rounds->waiting, record_clear);
    return rounds;
}

void rounds_free(Rounds *rounds) {
    if (!rounds)
        return;
    g_array_unref(rounds->waiting);
    g_free(rounds);
}

void rounds_add(Rounds *rounds, const FileRecord *record, const PerfEvent *event,
                uint64_t time_ns) {
    TimedRecord timed = {time_ns, event, record->bytes, record->header.size,
                         !record->lasting || (uintptr_t)record->bytes % sizeof(uint64_t)};
    if (timed.copied)
        timed.bytes = g_memdup2(timed.bytes, timed.size);
    g_array_append_val(rounds->waiting, timed);
    rounds->newest_ns = MAX(rounds->newest_ns, time_ns);
    rounds->round_bytes += sizeof timed + (timed.copied ? timed.size : 0);
    if (rounds->round_bytes > WAITING_BYTES_LIMIT)
        rounds_end(rounds, false);
}

static int compare_times(const void *a, const void *b) {
    const TimedRecord *first = a, *second = b;
    return ORDER(first->time_ns, second->time_ns);
}

void rounds_end(Rounds *rounds, bool last) {
    GArray *waiting = rounds->waiting;
    g_array_sort(waiting, compare_times); /* which is stable */
    unsigned done = 0;
    while (done < waiting->len &&
           (last || g_array_index(waiting, TimedRecord, done).time_ns <= rounds->safe_ns))
        rounds->handle(rounds->context, &g_array_index(waiting, TimedRecord, done++));
    if (done)
        g_array_remove_range(waiting, 0, done);
    rounds->safe_ns = rounds->newest_ns;
    rounds->round_bytes = 0;
}
