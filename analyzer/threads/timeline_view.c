/* The `timeline` view: spans of each thread's states, or for people a strip for each thread. */
#include <math.h>

#include "analyzer/key_cells.h"
#include "analyzer/threads/timeline.h"
#include "analyzer/threads/view_parts.h"
#include "analyzer/view.h"

enum { LABELS_WIDTH = 27, NARROWEST_STRIP = 20, WIDEST_STRIP = 1000, TICK_SPACING = 14 };

static const Column span_columns[] = {
    {"thread", "Thread", COLUMN_KEY},
    {"from", "From", COLUMN_KEY},
    {"to", "To", 0},
    {"state", "State", 0},
    {"cpu", "CPU", 0},
    {"function", "Function", 0},
    {"reason", "Reason", 0},
};

static void list_spans(Table *table, const Selection *selection) {
    const Profile *profile = selection->profile;
    bool has_cpus = profile_measured(profile, MEASURED_CPU_NUMBERS);
    table_add_columns(table, span_columns, G_N_ELEMENTS(span_columns));
    g_autoptr(GArray) spans = timeline_spans(selection, 0);
    for (unsigned i = 0; i < spans->len; i++) {
        const Span *span = &g_array_index(spans, Span, i);
        Id function = selection->experiment->sites.at[span->site].function;
        table_add_row(table)->target = target_thread(span->thread);
        table_put(table, cell_id(span->thread), cell_nanoseconds(span->from_ns),
                  cell_nanoseconds(span->to_ns), cell_text(thread_state_name(span->state)),
                  cell_if(has_cpus && span->state <= STATE_SPIN, cell_id(span->cpu)),
                  cell_name(function ? profile_function_name(profile, function) : nullptr),
                  cell_text(span->reason ? reason_name(span->reason) : nullptr));
    }
}

/* The title of the strips' column: times, each starting at its own character. */
static const char *draw_axis(Table *table, const Selection *selection, unsigned width) {
    double step_seconds = (double)(selection->to_ns - selection->from_ns) / width / 1e9;
    int digits = 0;
    for (double tick = step_seconds * TICK_SPACING; tick < 10 && digits < 6; digits++)
        tick *= 10;
    g_autoptr(GString) axis = g_string_new(nullptr);
    for (unsigned at = 0; at + TICK_SPACING / 2 + 2 <= width; at += TICK_SPACING)
        g_string_append_printf(axis, "%*s|%.*f s", (int)(at - MIN(at, axis->len)), "", digits,
                               selection->from_ns / 1e9 + at * step_seconds);
    return table_printf(table, "%.*s", (int)width, axis->str);
}

static unsigned step_at(const Selection *selection, uint64_t time_ns, unsigned width) {
    return lround((double)(time_ns - selection->from_ns) * width /
                  (selection->to_ns - selection->from_ns));
}

/* Gives the span after the thread's last. */
static const Span *draw_thread(Table *table, const Selection *selection, const Span *span,
                               const Span *end, unsigned width) {
    Id thread = span->thread;
    const Run *run = profile_thread_run(selection->profile, thread);
    g_auto(Strip) strip = strip_new(selection->query);
    uint64_t running_ns = 0;
    for (; span < end && span->thread == thread; span++) {
        running_ns += span->state <= STATE_SPIN ? span->to_ns - span->from_ns : 0;
        strip_add(&strip, STATE_COUNT, step_at(selection, span->from_ns, width) - strip.inks->len);
        strip_add(&strip, span->state, step_at(selection, span->to_ns, width) - strip.inks->len);
    }
    table_add_row(table)->target = target_thread(thread);
    table_put(table, cell_id(thread), cell_rank(run),
              cell_text(profile_thread_name(selection->profile, thread)), cell_strip(strip),
              cell_nanoseconds(running_ns));
    return span;
}

static void draw_strips(Table *table, const Selection *selection) {
    unsigned labels = LABELS_WIDTH + (profile_has_ranks(selection->profile) ? strlen("Rank  ") : 0);
    unsigned width =
        CLAMP(selection->query->width, labels + NARROWEST_STRIP, WIDEST_STRIP) - labels;
    table_add_column(table, "thread", "Thread", COLUMN_KEY);
    table_add_column(table, "rank", "Rank", 0);
    table_add_column(table, "name", "Name", 0);
    table_add_column(table, "states", draw_axis(table, selection, width), 0);
    table_add_column(table, "running_seconds", "", COLUMN_DATA_ONLY);
    table->prune_by = "running_seconds";
    table->default_top = 2 * USUAL_TOP;
    g_autoptr(GArray) spans = timeline_spans(selection, width);
    if (!spans->len)
        return;
    const Span *span = (const Span *)spans->data, *end = span + spans->len;
    while (span < end)
        span = draw_thread(table, selection, span, end, width);
    double step_ms = (double)(selection->to_ns - selection->from_ns) / width / 1e6;
    strip_note_legend(table, selection->query);
    table_note(table, "Each character is what a thread mostly did in %.*f ms; --time zooms in.",
               step_ms < 1 ? 3 : step_ms < 10, step_ms);
}

static Table *build_timeline(const Selection *selection, GError **) {
    Table *table = table_new();
    table->empty = "No thread time was recorded.";
    if (selection->query->for_people)
        draw_strips(table, selection);
    else
        list_spans(table, selection);
    note_unmeasured_states(table, selection);
    return table;
}

const View timeline_view = {
    .name = "timeline",
    .summary = "what each thread did, over time",
    .build = build_timeline,
};
