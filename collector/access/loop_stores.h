/* The stores that a sampled loop makes to fixed addresses, such as a thread's slot for its result.
 *
 * A store does not wait for its line: it joins the processor's queue of stores, and when that is
 * full some later store waits, wherever that one goes. So a line that is only written can slow a
 * loop several times over and draw no samples. Such lines are found from the code instead. */
#pragma once

#include "collector/access/suspects.h"
#include "collector/recorder.h"

typedef struct LoopStores LoopStores;

/* Borrows both. */
LoopStores *loop_stores_new(Recorder *recorder, Suspects *suspects);
void loop_stores_free(LoopStores *stores);

/* Makes suspects of the lines that the sample's loops store to, and links the sample to a store
 * once watchpoints have seen it made all the time on a shared line. `own_place` is that of the
 * sample's address. */
void loop_stores_add_sample(LoopStores *stores, const LiveThread *thread, const RawRecord *record,
                            LinePlace own_place, Sample *sample);
