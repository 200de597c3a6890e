#include "common/experiment/experiment.h"

static const Field sample_fields[] = {
    TIME(Sample, time_ns),
    NUMBER(Sample, weight),
    NEARBY(Sample, address),
    OWNER(Sample, thread, Thread),
    OWNER(Sample, stack, Stack),
    OWNER(Sample, event, Event),
    LINK(Sample, object, Object),
    NUMBER(Sample, cpu),
    NUMBER(Sample, latency),
    NUMBER(Sample, size),
    NUMBER(Sample, flags),
    CHOICE(Sample, level, LEVEL_COUNT),
    LINK(Sample, loop_store, LoopStore),
};
DEFINE_SCHEMA(Sample, "SMPL", sample_fields, .streamed = true);
