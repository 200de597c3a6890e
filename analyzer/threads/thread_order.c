#include "analyzer/threads/thread_order.h"

#include "common/arithmetic.h"

typedef struct {
    const char *at;
    uint32_t count;
    size_t size, thread_offset, time_offset;
    Id event; /* of samples */
} Records;

#define RECORDS_BY(Type, records, time, event)                                                    \
    ((Records){(const char *)(records).at, (records).count, sizeof(Type), offsetof(Type, thread), \
               offsetof(Type, time), event})

/* 0 for a record that is left out. */
static Id thread_of(const Records *records, Id id) {
    const void *record = records->at + id * records->size;
    if (records->event && ((const Sample *)record)->event != records->event)
        return 0;
    return *(const Id *)((const char *)record + records->thread_offset);
}

static uint64_t time_of(const Records *records, Id id) {
    return *(const uint64_t *)(records->at + id * records->size + records->time_offset);
}

static int compare_times(const void *a, const void *b, void *records) {
    uint64_t first = time_of(records, *(const Id *)a), second = time_of(records, *(const Id *)b);
    return ORDER(first, second);
}

static ThreadOrder thread_order(const Experiment *experiment, Records records) {
    uint32_t threads = experiment->threads.count;
    ThreadOrder order = {g_new(Id, records.count), g_new0(uint32_t, threads + 2)};
    for (Id id = 1; id < records.count; id++)
        order.start[thread_of(&records, id) + 2]++;
    for (Id thread = 2; thread < threads + 2; thread++)
        order.start[thread] += order.start[thread - 1];
    g_autofree uint64_t *latest_ns = g_new0(uint64_t, threads);
    g_autofree bool *unsorted = g_new0(bool, threads);
    for (Id id = 1; id < records.count; id++) {
        Id thread = thread_of(&records, id);
        order.ids[order.start[thread + 1]++] = id;
        unsorted[thread] |= time_of(&records, id) < latest_ns[thread];
        latest_ns[thread] = time_of(&records, id);
    }
    for (Id thread = 1; thread < threads; thread++)
        if (unsorted[thread])
            qsort_r(order.ids + order.start[thread], order.start[thread + 1] - order.start[thread],
                    sizeof(Id), compare_times, &records);
    return order;
}

ThreadOrder thread_order_samples(const Experiment *experiment, Id event) {
    Records samples = RECORDS_BY(Sample, experiment->samples, time_ns, event);
    samples.count = event ? samples.count : 1;
    return thread_order(experiment, samples);
}

ThreadOrder thread_order_slices(const Experiment *experiment) {
    return thread_order(experiment, RECORDS_BY(Slice, experiment->slices, start_ns, 0));
}

ThreadOrder thread_order_waits(const Experiment *experiment) {
    return thread_order(experiment, RECORDS_BY(Wait, experiment->waits, start_ns, 0));
}

void thread_order_clear(ThreadOrder *order) {
    g_clear_pointer(&order->ids, g_free);
    g_clear_pointer(&order->start, g_free);
}
