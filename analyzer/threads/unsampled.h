/* Finds the time in which a thread ran but was not sampled: mostly that in the kernel, which an
 * ordinary user may not sample. It is work, unless the thread went there to spin: a runtime that
 * yields in a loop spends most of its spinning in the kernel. */
#pragma once

#include "analyzer/threads/thread_order.h"
#include "analyzer/threads/thread_time.h"

/* Appends the thread's Stretches of such time. */
void unsampled_find(const Profile *profile, const ThreadOrder *samples, const ThreadOrder *slices,
                    Id thread, GArray *stretches);
