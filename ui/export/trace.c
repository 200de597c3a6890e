/* Writes Chrome's trace events: for each thread a track of its calls, and one of its waits.
 * Tracks are numbered as in reports, since pids recur across hosts and over time. */
#include "ui/export/export.h"

#include "analyzer/flame_chart.h"
#include "analyzer/threads/timeline.h"
#include "common/clock.h"
#include "ui/render/json.h"

typedef struct {
    const Selection *selection;
    JsonWriter json;
    GStringChunk *labels;
    bool started;
} Trace;

static Id process_of(const Trace *trace, Id thread) {
    return trace->selection->experiment->threads.at[thread].process;
}

static unsigned wait_track_of(const Trace *trace, Id thread) {
    return trace->selection->experiment->threads.count + thread;
}

static void put(const Trace *trace, const char *text) {
    fputs_unlocked(text, trace->json.out);
}

/* A deep stack gives dozens of events a sample, and fprintf() would take most of their time. */
static void put_number(const Trace *trace, const char *before, uint64_t number) {
    char digits[32], *end = digits + sizeof digits, *at = end;
    for (; number || at == end; number /= 10)
        *--at = '0' + number % 10;
    put(trace, before);
    fwrite_unlocked(at, 1, end - at, trace->json.out);
}

/* Leaves the event open for further members. */
static void begin_event(Trace *trace, char phase, const char *name, Id process, unsigned track) {
    put(trace, trace->started ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
    putc_unlocked(phase, trace->json.out);
    put_number(trace, "\",\"pid\":", process);
    put_number(trace, ",\"tid\":", track);
    put(trace, ",\"name\":");
    trace->started = true;
    json_write_text(&trace->json, name);
}

/* Takes `label`. */
static void write_name(Trace *trace, const char *kind, Id process, unsigned track, char *label) {
    begin_event(trace, 'M', kind, process, track);
    put(trace, ",\"args\":{\"name\":");
    json_write_text(&trace->json, g_string_chunk_insert(trace->labels, label));
    put(trace, "}}");
    g_free(label);
}

static void name_track(Trace *trace, Id thread, bool waits) {
    const Selection *selection = trace->selection;
    unsigned track = waits ? wait_track_of(trace, thread) : thread;
    write_name(trace, "thread_name", process_of(trace, thread), track,
               g_strdup_printf("thread %u %s (%s, tid %u)", thread, waits ? "waits" : "calls",
                               profile_thread_name(selection->profile, thread),
                               selection->experiment->threads.at[thread].tid));
    begin_event(trace, 'M', "thread_sort_index", process_of(trace, thread), track);
    put_number(trace, ",\"args\":{\"sort_index\":", 2 * thread + waits);
    put(trace, "}}");
}

static void name_processes(Trace *trace) {
    const Experiment *experiment = trace->selection->experiment;
    FOR_EACH_RECORD (process, experiment->processes) {
        int rank = experiment->runs.at[process->run].rank;
        const char *name = experiment_text(experiment, process->name);
        write_name(trace, "process_name", ID_OF(process, experiment->processes), 0,
                   rank == NO_RANK
                       ? g_strdup_printf("%s (pid %u)", name, process->pid)
                       : g_strdup_printf("rank %d: %s (pid %u)", rank, name, process->pid));
    }
}

/* In whole microseconds: with fractions, a reader's rounding can make a call outlast its caller. */
static void write_times(Trace *trace, const char *category, uint64_t start_ns, uint64_t length_ns) {
    put(trace, ",\"cat\":\"");
    put(trace, category);
    put_number(trace, "\",\"ts\":", start_ns / MICROSECOND_NS);
    put_number(trace,
               ",\"dur\":", (start_ns + length_ns) / MICROSECOND_NS - start_ns / MICROSECOND_NS);
}

static void write_calls(Trace *trace) {
    const Selection *selection = trace->selection;
    g_autoptr(FlameChart) chart = flame_chart_new(selection);
    for (Id thread = 1; thread < selection->experiment->threads.count; thread++) {
        const GArray *calls = flame_chart_of_thread(chart, thread);
        if (calls->len)
            name_track(trace, thread, false);
        for (unsigned i = 0; i < calls->len && !ferror(trace->json.out); i++) {
            const Call *call = &g_array_index(calls, Call, i);
            begin_event(trace, 'X', profile_function_name(selection->profile, call->function),
                        process_of(trace, thread), thread);
            write_times(trace, "call", call->start_ns, call->length_ns);
            put(trace, "}");
        }
    }
}

static void write_waits(Trace *trace) {
    const Selection *selection = trace->selection;
    g_autoptr(GArray) spans = timeline_spans(selection, 0);
    Id named = 0;
    for (unsigned i = 0; i < spans->len; i++) {
        const Span *span = &g_array_index(spans, Span, i);
        Id function = selection->experiment->sites.at[span->site].function;
        if (span->state == STATE_WORK)
            continue;
        if (span->thread != named)
            name_track(trace, span->thread, true);
        named = span->thread;
        begin_event(trace, 'X', thread_state_name(span->state), process_of(trace, span->thread),
                    wait_track_of(trace, span->thread));
        write_times(trace, "wait", span->from_ns, span->to_ns - span->from_ns);
        put(trace, ",\"args\":{\"reason\":");
        json_write_cell(&trace->json, cell_if(span->reason, cell_text(reason_name(span->reason))));
        put(trace, ",\"function\":");
        json_write_cell(
            &trace->json,
            cell_if(function, cell_name(profile_function_name(selection->profile, function))));
        put(trace, "}}");
    }
}

void export_trace(const Selection *selection, FILE *out) {
    g_autoptr(GStringChunk) labels = g_string_chunk_new(1 << 12);
    Trace trace = {selection, json_writer(out), labels, false};
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", out);
    name_processes(&trace);
    write_calls(&trace);
    write_waits(&trace);
    fputs("\n]}\n", out);
    json_writer_clear(&trace.json);
}
