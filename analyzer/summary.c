/* The `summary` view: named figures for programs, and for people one screen that goes on with the
 * findings and the hotspots. */
#include "analyzer/cell_format.h"
#include "analyzer/key_cells.h"
#include "analyzer/ranks.h"
#include "analyzer/run_facts.h"
#include "analyzer/threads/threads_summary.h"
#include "analyzer/view.h"
#include "analyzer/votes.h"
#include "common/clock.h"

enum {
    NOTES_SHOWN = 8,
    NOTE_LIMIT = 1000,
    NOTABLE_UNNAMED_PERCENT = 25,
    FINDINGS_SHOWN = 3,
    HOTSPOTS_SHOWN = 10,
    HOTSPOTS_SHOWN_AFTER_FINDINGS = 5
};
/* Below this share, CPU time without samples is the rounding of sampling periods. */
enum { NOTABLE_UNSAMPLED_PERCENT = 2 };

typedef struct {
    Table *table;
    const Selection *selection;
    RunFacts facts;
    const Spread *ranks; /* of all sampled time; null unless there are several */
} Summary;

static bool measured(const Summary *summary, Measured what) {
    return profile_measured(summary->selection->profile, what);
}

static const char *text_of(const Summary *summary, Id string) {
    return experiment_text(summary->selection->experiment, string);
}

static void add_run_figures(Summary *summary) {
    const RunFacts *facts = &summary->facts;
    const Run *run = facts->first;
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc(run->start_unix_ns / SECOND_NS);
    g_autofree char *started = run->start_unix_ns ? g_date_time_format_iso8601(start) : nullptr;
    table_add_pair(summary->table, "command",
                   cell_string(summary->selection->profile, run->command));
    table_add_pair(summary->table, "host", cell_string(summary->selection->profile, run->host));
    table_add_pair(summary->table, "started", cell_text(started));
    table_add_pair(summary->table, "source", cell_text(text_of(summary, run->source)));
    table_add_pair(summary->table, "analysis", cell_text(text_of(summary, run->analysis)));
    table_add_pair(summary->table, "frequency_hz",
                   cell_if(run->frequency_hz, cell_count(run->frequency_hz)));
    table_add_pair(summary->table, "exit_status",
                   cell_if(facts->exit_status != NO_EXIT_STATUS, cell_signed(facts->exit_status)));
    table_add_pair(summary->table, "cpus", cell_if(facts->cpus, cell_count(facts->cpus)));
    table_add_pair(summary->table, "ranks", cell_if(run->rank != NO_RANK, cell_count(facts->runs)));
    table_add_pair(summary->table, "processes", cell_count(facts->processes));
    table_add_pair(summary->table, "threads", cell_count(facts->threads));
}

static void add_sample_figures(Summary *summary) {
    const RunFacts *facts = &summary->facts;
    bool has_cpu_time = measured(summary, MEASURED_CPU_TIME);
    bool has_stacks = measured(summary, MEASURED_STACKS);
    table_add_pair(summary->table, "wall_seconds", cell_nanoseconds(facts->wall_ns));
    table_add_pair(summary->table, "cpu_seconds",
                   cell_if(has_cpu_time, cell_nanoseconds(facts->cpu_ns)));
    table_add_pair(summary->table, "sampled_seconds",
                   cell_if(facts->has_clock, cell_nanoseconds(facts->sampled_ns)));
    table_add_pair(
        summary->table, "unsampled_seconds",
        cell_if(has_cpu_time && facts->has_clock, cell_nanoseconds(facts->unsampled_ns)));
    table_add_pair(summary->table, "throttled_seconds", cell_nanoseconds(facts->throttled_ns));
    table_add_pair(summary->table, "samples", cell_count(summary->selection->total->samples));
    table_add_pair(summary->table, "lost_samples", cell_count(facts->lost_samples));
    table_add_pair(summary->table, "kernel_samples",
                   cell_if(measured(summary, MEASURED_KERNEL), cell_count(facts->kernel_samples)));
    table_add_pair(summary->table, "truncated_stacks",
                   cell_if(has_stacks, cell_count(facts->truncated_stacks)));
    table_add_pair(summary->table, "completed_stacks",
                   cell_if(has_stacks, cell_count(facts->completed_stacks)));
}

static void add_figures(Summary *summary) {
    const Selection *selection = summary->selection;
    add_run_figures(summary);
    add_sample_figures(summary);
    for (unsigned i = 0; i <= selection->other_event_count; i++)
        if (selection_event(summary->selection, i)->type != EVENT_TIME)
            table_add_pair(summary->table, selection_event_name(summary->selection, i),
                           cell_count(cost_weight_at(selection->total, i)));
    Cell cpi = cost_cpi(selection, selection->total);
    if (cpi.type != CELL_NULL)
        table_add_pair(summary->table, "cpi", cpi);
    if (summary->ranks) {
        table_add_pair(summary->table, "min_rank_seconds", cell_nanoseconds(summary->ranks->least));
        table_add_pair(summary->table, "mean_rank_seconds", cell_nanoseconds(summary->ranks->mean));
        table_add_pair(summary->table, "max_rank_seconds", cell_nanoseconds(summary->ranks->most));
        table_add_pair(summary->table, "max_rank", cell_id(summary->ranks->most_rank));
    }
}

/* Adds a clause to a line of text. */
#define SAY(line, ...) \
    g_string_append_printf((line)->len ? g_string_append(line, ", ") : (line), __VA_ARGS__)

static void describe_time(const Summary *summary, GString *line) {
    const RunFacts *facts = &summary->facts;
    SAY(line, "%s elapsed", TIME_TEXT(facts->wall_ns));
    if (measured(summary, MEASURED_CPU_TIME))
        SAY(line, "%s of CPU time", TIME_TEXT(facts->cpu_ns));
    SAY(line, "%s thread%s", COUNT_TEXT(facts->threads), plural(facts->threads));
    if (facts->processes > 1)
        g_string_append_printf(line, " in %s processes", COUNT_TEXT(facts->processes));
    if (facts->cpus)
        g_string_append_printf(line, " on %s CPU%s", COUNT_TEXT(facts->cpus), plural(facts->cpus));
    if (facts->exit_status > 0)
        SAY(line, "exit status %d", facts->exit_status);
}

static void describe_samples(const Summary *summary, GString *line) {
    const RunFacts *facts = &summary->facts;
    uint64_t samples = summary->selection->total->samples;
    SAY(line, "%s from %s", COUNT_TEXT(samples), text_of(summary, facts->first->source));
    if (facts->first->frequency_hz)
        g_string_append_printf(line, " at %s Hz", COUNT_TEXT(facts->first->frequency_hz));
    if (facts->kernel_samples)
        SAY(line, "%s in the kernel", SHARE_TEXT(facts->kernel_samples, samples));
    if (measured(summary, MEASURED_STACKS) && samples && !facts->truncated_stacks)
        SAY(line, "all stacks whole");
    if (facts->completed_stacks)
        SAY(line, "%s deep stack%s completed", COUNT_TEXT(facts->completed_stacks),
            plural(facts->completed_stacks));
}

static void describe_missing(const Summary *summary, GString *line) {
    const RunFacts *facts = &summary->facts;
    /* CPU timers, which see no switches, do charge kernel time to samples. */
    bool kernel_alone = measured(summary, MEASURED_SWITCHES) &&
                        !measured(summary, MEASURED_KERNEL) && !facts->lost_samples &&
                        !facts->throttled_ns;
    if (measured(summary, MEASURED_CPU_TIME) && facts->has_clock &&
        facts->unsampled_ns > facts->cpu_ns / 100 * NOTABLE_UNSAMPLED_PERCENT)
        SAY(line, "%s (%s) %s", TIME_TEXT(facts->unsampled_ns),
            SHARE_TEXT(facts->unsampled_ns, facts->cpu_ns),
            kernel_alone ? "in the kernel, which was not sampled" : "of CPU time has no samples");
    if (facts->lost_samples)
        SAY(line, "%s sample%s lost", COUNT_TEXT(facts->lost_samples), plural(facts->lost_samples));
    if (facts->throttled_ns)
        SAY(line, "sampling throttled for %s", TIME_TEXT(facts->throttled_ns));
    if (measured(summary, MEASURED_STACKS) && facts->truncated_stacks)
        SAY(line, "%s stack%s truncated (%s)", COUNT_TEXT(facts->truncated_stacks),
            plural(facts->truncated_stacks),
            SHARE_TEXT(facts->truncated_stacks, summary->selection->total->samples));
}

static void describe_ranks(const Summary *summary, GString *line) {
    const Spread *ranks = summary->ranks;
    if (!ranks)
        return;
    SAY(line, "%s on %s host%s", COUNT_TEXT(summary->facts.runs), COUNT_TEXT(summary->facts.hosts),
        plural(summary->facts.hosts));
    SAY(line, "each sampled for %s to %s (rank %d), mean %s", TIME_TEXT(ranks->least),
        TIME_TEXT(ranks->most), ranks->most_rank, TIME_TEXT(ranks->mean));
}

static void describe_events(const Summary *summary, GString *line) {
    const Selection *selection = summary->selection;
    for (unsigned i = 0; i <= selection->other_event_count; i++)
        if (selection_event(summary->selection, i)->type != EVENT_TIME)
            SAY(line, "%s %s", COUNT_TEXT(cost_weight_at(selection->total, i)),
                selection_event_name(summary->selection, i));
    Cell cpi = cost_cpi(selection, selection->total);
    if (cpi.type != CELL_NULL)
        SAY(line, "CPI %s", FORMATTED(cpi));
}

static void add_description(Summary *summary) {
    static const struct {
        const char *label;
        void (*describe)(const Summary *summary, GString *line);
        Ink ink;
    } lines[] = {
        {"Time", describe_time, INK_PLAIN},         {"Ranks", describe_ranks, INK_PLAIN},
        {"Samples", describe_samples, INK_PLAIN},   {"Events", describe_events, INK_PLAIN},
        {"Missing", describe_missing, INK_WARNING},
    };
    Table *table = summary->table;
    Id command = summary->facts.first->command;
    table_add_heading(table, command ? text_of(summary, command) : "(an unknown command)",
                      INK_STRONG);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autoptr(GString) line = g_string_new(nullptr);
        lines[i].describe(summary, line);
        if (!line->len)
            continue;
        table_add_row(table)->depth = 1;
        table_put(table, cell_inked(cell_text(lines[i].label), INK_DIM),
                  cell_inked(cell_text(line->str), lines[i].ink));
    }
}

static bool has_no_self_cost(const Table *table, size_t row) {
    Cell samples = table_cell(table, table->rows[row], "self_samples");
    return samples.type == CELL_COUNT && !samples.number;
}

/* False if the view has nothing to show. */
static bool add_section(Summary *summary, const char *view, const char *title, unsigned top) {
    const Query *asked = summary->selection->query;
    Query query = {.view = (char *)view,
                   .top = asked->top ? asked->top : top,
                   .source_dirs = asked->source_dirs,
                   .for_people = true,
                   .width = asked->width,
                   .unicode = asked->unicode};
    g_autoptr(Table) section = query_run_selected(summary->selection, &query, nullptr);
    while (section && section->row_count && has_no_self_cost(section, section->row_count - 1)) {
        section->row_count--;
        section->omitted++;
    }
    if (!section || !section->row_count)
        return false;
    section->title = title;
    table_append_section(summary->table, g_steal_pointer(&section));
    return true;
}

/* Says so if stripped code of one module has much of the cost. */
static void note_unnamed_code(const Summary *summary) {
    const Selection *selection = summary->selection;
    const Experiment *experiment = selection->experiment;
    g_auto(Votes) modules = {};
    for (Id stack = 1; stack < experiment->stacks.count; stack++) {
        const Function *leaf =
            &experiment->functions.at[profile_leaf(selection->profile, stack)->function];
        if (leaf->flags & FUNCTION_UNNAMED && leaf->module &&
            experiment->modules.at[leaf->module].type == MODULE_FILE)
            votes_add(&modules, leaf->module, selection_stack_cost(selection, stack)->weight);
    }
    uint64_t weight = votes_for(&modules, modules.leader);
    if (weight > selection->total->weight / 100 * NOTABLE_UNNAMED_PERCENT)
        table_note(summary->table,
                   "%s is in functions of %s that have no symbols. Install its debug symbols and "
                   "collect again, or see `ptu report bottom-up` for their callers.",
                   SHARE_TEXT(weight, selection->total->weight),
                   profile_module_name(selection->profile, modules.leader));
}

static void add_notes(Summary *summary) {
    const Experiment *experiment = summary->selection->experiment;
    uint32_t count = experiment->notes.count - 1;
    uint32_t shown = MIN(count, summary->selection->query->for_people ? NOTES_SHOWN : NOTE_LIMIT);
    for (Id note = 1; note <= shown; note++)
        table_note(summary->table, "%s", text_of(summary, experiment->notes.at[note].text));
    if (shown < count)
        table_note(summary->table, "%s more notes are left out; --format json gives the first %s.",
                   COUNT_TEXT(count - shown), COUNT_TEXT(NOTE_LIMIT));
    note_unnamed_code(summary);
    FOR_EACH_RECORD (event, experiment->events)
        if (event->running_ppm)
            table_note(summary->table,
                       "%s had a counter for %s of the time; its counts are scaled.",
                       text_of(summary, event->name), SHARE_TEXT(event->running_ppm, 1e6));
    if (!summary->selection->unfiltered->samples)
        table_note(summary->table, "There are no samples: the program used too little CPU time.");
}

static Table *build_summary(const Selection *selection, GError **) {
    static const Column columns[] = {{"name", "", COLUMN_KEY | COLUMN_INDENTED},
                                     {"value", "", COLUMN_WRAPPED}};
    g_autofree Spread *ranks = selection->is_time ? spreads_new(selection, nullptr, 1) : nullptr;
    Summary summary = {table_new(), selection, run_facts(selection), ranks};
    table_add_columns(summary.table, columns, G_N_ELEMENTS(columns));
    add_notes(&summary);
    if (selection->query->for_people) {
        add_description(&summary);
        bool has_findings = add_section(&summary, "findings", "Findings", FINDINGS_SHOWN);
        add_section(&summary, "hotspots", "Hotspots",
                    has_findings ? HOTSPOTS_SHOWN_AFTER_FINDINGS : HOTSPOTS_SHOWN);
    } else {
        add_figures(&summary);
    }
    threads_summarize(selection, summary.table);
    return summary.table;
}

const View summary_view = {
    .name = "summary",
    .summary = "the run at a glance, with its findings and top hotspots",
    .build = build_summary,
};
