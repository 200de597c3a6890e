/* Gives each sample the instruction that took its time, and the memory that this touched. */
#include "collector/observer.h"

#include "collector/access/data_source.h"
#include "collector/access/finder.h"
#include "collector/access/objects.h"
#include "common/known_names.h"

static void *access_create(Recorder *recorder, Launch *, GError **) {
    recorder->accesses = access_finder_new(recorder->graphs);
    recorder->objects = objects_new(recorder);
    return recorder;
}

static void access_record(void *state, LiveThread *thread, const RawRecord *record) {
    Recorder *recorder = state;
    if (record->kind == RAW_EXIT || raw_is_exec(record))
        objects_forget(recorder->objects, thread);
}

static void add_measured(Recorder *recorder, uint32_t measured) {
    if (~recorder->experiment->runs.at[1].measured & measured)
        recorder_run(recorder)->measured |= measured;
}

static FoundAccess timer_access(Recorder *recorder, const LiveThread *thread, const RawSample *raw,
                                uint64_t leaf) {
    Stop stop = raw->in_kernel ? STOP_KERNEL : raw->exact_ip ? STOP_EXACT : STOP_INTERRUPT;
    FoundAccess found =
        access_finder_find(recorder->accesses, thread->process, leaf, &raw->user, stop);
    /* Without registers only globals could be found, which would give a slanted picture. */
    if (registers_has(&raw->user.registers, REGISTER_SP)) {
        add_measured(recorder, MEASURED_ADDRESSES);
        objects_see_stack(recorder->objects, thread, raw->user.registers.value[REGISTER_SP]);
    } else
        found.located = false;
    return found;
}

/* The event gives the address; only the instruction tells how many bytes. */
static FoundAccess precise_access(Recorder *recorder, const LiveThread *thread,
                                  const RawSample *raw, Sample *sample) {
    FoundAccess found = {};
    if (raw->exact_ip && !raw->in_kernel)
        found = access_finder_find(recorder->accesses, thread->process, raw->ip, &raw->user,
                                   STOP_EXACT);
    DataSource source = data_source_decode(raw->data_source);
    if (source.names_operation)
        found.flags = source.flags ? source.flags | found.flags : 0;
    found.address = raw->data_address;
    found.located = found.flags && raw->data_address;
    if (found.located) {
        add_measured(recorder, MEASURED_ADDRESSES | MEASURED_PRECISE_MEMORY);
        sample->latency = MIN(raw->latency, UINT16_MAX);
        sample->level = source.level;
    }
    return found;
}

/* The agent's tables are none of the program's data, even if threads contend for them. */
static bool is_in_agent(const LiveThread *thread, uint64_t instruction) {
    const Mapping *code = address_space_find(thread->process->space, instruction);
    return code && name_matches_pattern(path_last_part(code->path), AGENT_LIBRARY "*");
}

static bool access_sample(void *state, LiveThread *thread, const RawRecord *record, Sample *sample,
                          uint64_t *leaf) {
    Recorder *recorder = state;
    EventType type = recorder->experiment->events.at[sample->event].type;
    /* A counter's interrupt comes an unknown number of instructions late. */
    FoundAccess found = {};
    if (type == EVENT_TIME) {
        found = timer_access(recorder, thread, &record->sample, *leaf);
        *leaf = found.instruction;
    } else if (type == EVENT_MEMORY)
        found = precise_access(recorder, thread, &record->sample, sample);
    if (found.located && !is_in_agent(thread, *leaf)) {
        sample->address = found.address;
        sample->size = found.size;
        sample->flags |= found.flags;
        sample->object = objects_find(recorder->objects, thread, found.address, record->time_ns);
    }
    return true;
}

static void access_free(void *state) {
    Recorder *recorder = state;
    g_clear_pointer(&recorder->accesses, access_finder_free);
    g_clear_pointer(&recorder->objects, objects_free);
}

const Observer access_observer = {
    .create = access_create,
    .record = access_record,
    .sample = access_sample,
    .free = access_free,
};
