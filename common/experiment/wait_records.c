#include "common/experiment/experiment.h"

static const Field slice_fields[] = {
    TIME(Slice, start_ns),         DURATION(Slice, length_ns),   DURATION(Slice, running_ns),
    DURATION(Slice, preempted_ns), OWNER(Slice, thread, Thread), NUMBER(Slice, switches),
    NUMBER(Slice, migrations),     NUMBER(Slice, cpu),
};
DEFINE_SCHEMA(Slice, "SLIC", slice_fields, .streamed = true);

static const Field wait_fields[] = {
    TIME(Wait, start_ns),       DURATION(Wait, length_ns),
    DURATION(Wait, blocked_ns), OWNER(Wait, thread, Thread),
    LINK(Wait, stack, Stack),   CHOICE(Wait, cause, BLOCKED_CAUSE_COUNT),
};
DEFINE_SCHEMA(Wait, "WAIT", wait_fields, .streamed = true);

static const Field region_fields[] = {OWNER(Region, function, Function)};
DEFINE_SCHEMA(Region, "REGN", region_fields, .key_fields = 1);
