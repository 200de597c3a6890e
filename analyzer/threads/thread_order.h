/* Puts samples, slices or waits in order of thread and then time, without moving them. */
#pragma once

#include "common/experiment/experiment.h"

/* Those of thread t are `ids[start[t]]` up to `ids[start[t + 1]]`. */
typedef struct {
    Id *ids;
    uint32_t *start;
} ThreadOrder;

/* Only the samples of `event`. */
ThreadOrder thread_order_samples(const Experiment *experiment, Id event);
ThreadOrder thread_order_slices(const Experiment *experiment);
ThreadOrder thread_order_waits(const Experiment *experiment);
void thread_order_clear(ThreadOrder *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThreadOrder, thread_order_clear)

#define FOR_EACH_OF_THREAD(id, order, thread)                \
    for (const Id *id = (order).ids + (order).start[thread]; \
         id < (order).ids + (order).start[(thread) + 1]; id++)
