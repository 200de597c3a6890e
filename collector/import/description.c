#include "collector/import/description.h"

#include <inttypes.h>

#include "common/clock.h"
#include "common/shell_words.h"

static EventType event_type(const PerfEvent *event) {
    const struct perf_event_attr *attr = &event->attr;
    if (attr->type == PERF_TYPE_SOFTWARE &&
        (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK))
        return EVENT_TIME;
    return event->accesses_memory ? EVENT_MEMORY : EVENT_COUNT;
}

static char *event_name(const PerfEvent *event) {
    const struct perf_event_attr *attr = &event->attr;
    if (event->name && *event->name)
        return g_strdup(event->name);
    if (event_type(event) == EVENT_TIME)
        return g_strdup(attr->config == PERF_COUNT_SW_CPU_CLOCK ? "cpu-clock" : "task-clock");
    if (attr->type == PERF_TYPE_HARDWARE && attr->config <= PERF_COUNT_HW_INSTRUCTIONS)
        return g_strdup(attr->config == PERF_COUNT_HW_CPU_CYCLES ? "cycles" : "instructions");
    return g_strdup_printf("event-%u-0x%" PRIx64, attr->type, (uint64_t)attr->config);
}

static uint32_t measured_by(const struct perf_event_attr *attr) {
    uint64_t fields = attr->sample_type;
    return (fields & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER) ? MEASURED_STACKS : 0) |
           (attr->exclude_kernel ? 0 : MEASURED_KERNEL) |
           (fields & PERF_SAMPLE_CPU ? MEASURED_CPU_NUMBERS : 0);
}

static void add_event(Recorder *recorder, PerfEvent *event) {
    const struct perf_event_attr *attr = &event->attr;
    g_autofree char *name = event_name(event);
    event->event = experiment_add_event(
        recorder->experiment,
        (Event){experiment_add_string(recorder->experiment, name), .type = event_type(event)});
    Run *run = recorder_run(recorder);
    run->measured |= measured_by(attr);
    if (event->event == 1 && attr->freq)
        run->frequency_hz = attr->sample_freq;
    else if (event->event == 1 && event_type(event) == EVENT_TIME && attr->sample_period)
        run->frequency_hz = SECOND_NS / attr->sample_period;
}

/* Reports rank by the first event, so time comes before counts, and those before memory events. */
static void add_events(Recorder *recorder, PerfFile *file) {
    for (EventType type = 0; type < EVENT_TYPE_COUNT; type++) {
        for (unsigned i = 0; i < file->events->len; i++) {
            PerfEvent *event = file->events->pdata[i];
            if (event->samples && event_type(event) == type)
                add_event(recorder, event);
            if (event->attr.context_switch)
                recorder_run(recorder)->measured |= MEASURED_SWITCHES;
        }
    }
    if (recorder->experiment->events.count == 1)
        add_event(recorder, file->events->pdata[0]);
}

/* The profiled command if a `--` sets it apart, else perf's own. */
static char *command_line(GPtrArray *arguments) {
    unsigned first = 0;
    if (g_ptr_array_find_with_equal_func(arguments, "--", g_str_equal, &first))
        first++;
    g_ptr_array_add(arguments, nullptr);
    return shell_command((char **)arguments->pdata + first);
}

void describe_recording(Recorder *recorder, PerfFile *file, uint64_t end_unix_ns) {
    Experiment *experiment = recorder->experiment;
    g_autofree char *command = command_line(file->arguments);
    Run *run = recorder_run(recorder);
    run->command = experiment_add_string(experiment, command);
    run->host = experiment_add_string(experiment, file->host);
    run->isa = experiment_add_string(experiment, file->isa ?: ISA_NAME);
    run->source = experiment_add_string(experiment, "perf.data");
    run->analysis = experiment_add_string(experiment, "import");
    run->cpus = file->cpus;
    run->start_unix_ns = file->unix_offset_ns
                             ? file->first_ns + file->unix_offset_ns
                             : end_unix_ns - MIN(end_unix_ns, file->last_ns - file->first_ns);
    add_events(recorder, file);
    if (file->cut_short)
        experiment_note(experiment, "The perf.data file was cut short; this is what was whole.");
}
