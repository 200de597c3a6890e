#include "common/experiment/experiment.h"

static const Field run_fields[] = {
    NUMBER(Run, group),       SIGNED(Run, rank),          STRING(Run, command),
    STRING(Run, host),        STRING(Run, isa),           STRING(Run, source),
    STRING(Run, analysis),    NUMBER(Run, start_unix_ns), DURATION(Run, wall_ns),
    NUMBER(Run, cpu_ns),      NUMBER(Run, cpus),          NUMBER(Run, frequency_hz),
    NUMBER(Run, measured),    NUMBER(Run, lost_samples),  NUMBER(Run, throttled_ns),
    SIGNED(Run, exit_status), CHOICE(Run, named, 2),
};
DEFINE_SCHEMA(Run, "RUN ", run_fields);

static const Field note_fields[] = {STRING(Note, text)};
DEFINE_SCHEMA(Note, "NOTE", note_fields, .key_fields = 1);

static const Field event_fields[] = {
    STRING(Event, name),
    CHOICE(Event, type, EVENT_TYPE_COUNT),
    NUMBER(Event, running_ppm),
};
DEFINE_SCHEMA(Event, "EVNT", event_fields, .key_fields = 2);

static const Field process_fields[] = {
    OWNER(Process, run, Run),
    LINK(Process, parent, Process),
    NEARBY(Process, pid),
    STRING(Process, name),
};
DEFINE_SCHEMA(Process, "PROC", process_fields);

static const Field thread_fields[] = {
    OWNER(Thread, process, Process), NEARBY(Thread, tid),  STRING(Thread, name),
    TIME(Thread, start_ns),          TIME(Thread, end_ns), CHOICE(Thread, ended, 2),
};
DEFINE_SCHEMA(Thread, "THRD", thread_fields);
