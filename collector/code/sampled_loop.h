/* The loop that a sample was taken in, and the values there of what the loop does not change. */
#pragma once

#include "collector/recorder.h"
#include "common/flow/induction.h"

typedef struct {
    const FlowGraph *graph;
    const LoopNest *nest;
    uint32_t number; /* of the innermost loop */
    const Mapping *mapping;
    const LiveThread *thread;
    const Snapshot *snapshot;
    bool live;
} SampledLoop;

/* False if the sample is in no loop, or lacks registers. The result is valid while `raw` is in
 * hand. */
bool sampled_loop_find(Recorder *recorder, const LiveThread *thread, const RawSample *raw,
                       SampledLoop *loop);
/* As induction_evaluate(), for the induction of this loop or of one around it. */
bool sampled_loop_evaluate(const SampledLoop *loop, const Induction *induction, FormulaId formula,
                           int64_t *value);
/* The number of the same function's innermost loop around the process's `address`, or 0. */
uint32_t sampled_loop_at(const SampledLoop *loop, uint64_t address);
