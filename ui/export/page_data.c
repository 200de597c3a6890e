#include "ui/export/page_data.h"

#include "analyzer/function_names.h"
#include "analyzer/threads/timeline.h"
#include "analyzer/view.h"
#include "ui/export/page_table.h"

/* These keep the page small and quick, however large the profile. */
enum { FLAME_FRAMES = 10000, LONG_TABLE = 1000, SHORT_TABLE = 100, SOURCE_FUNCTIONS = 8 };
enum { TIMELINE_CELLS = 60000, FEWEST_STEPS = 30, MOST_STEPS = 1000, MOST_LANES = 2000 };
enum { DRAWING_WIDTH = 200 };

static const struct {
    const char *name;
    Query query;
} presets[] = {
    {"figures", {.view = "summary"}},
    {"summary", {.view = "summary", .for_people = true}},
    {"findings", {.view = "findings", .for_people = true, .top = SHORT_TABLE}},
    {"tree", {.view = "tree", .for_people = true, .top = FLAME_FRAMES}},
    {"hotspots", {.view = "hotspots", .for_people = true, .top = LONG_TABLE}},
    {"lines", {.view = "hotspots", .by = "line", .for_people = true, .top = LONG_TABLE}},
    {"modules", {.view = "hotspots", .by = "module", .for_people = true, .top = SHORT_TABLE}},
    {"ranks", {.view = "threads", .by = "rank", .for_people = true, .top = LONG_TABLE}},
    {"loops", {.view = "loops", .for_people = true, .top = LONG_TABLE}},
    {"calls", {.view = "calls", .for_people = true, .top = LONG_TABLE}},
    {"threads", {.view = "threads", .for_people = true, .top = LONG_TABLE}},
    {"waits", {.view = "waits", .for_people = true, .top = SHORT_TABLE}},
    {"regions", {.view = "regions", .for_people = true, .top = SHORT_TABLE}},
    {"sharing", {.view = "sharing", .for_people = true, .top = USUAL_TOP, .expand = true}},
    {"memory", {.view = "memory", .for_people = true, .top = SHORT_TABLE}},
};

/* null if the view cannot answer for this experiment. */
static Table *run(const Selection *selection, Query query) {
    query.source_dirs = selection->query->source_dirs;
    query.width = DRAWING_WIDTH;
    query.unicode = true;
    return query_run_selected(selection, &query, nullptr);
}

/* Further sections that are views of their own have their own place on the page. */
static void write_sections(PageWriter *page, const Table *table) {
    fputc('[', page->out);
    for (const Table *section = table; section; section = section->next) {
        if (section != table && section->view)
            continue;
        fputs(section == table ? "" : ",", page->out);
        page_write_table(page, section);
    }
    fputc(']', page->out);
}

static void write_tables(PageWriter *page, const Selection *selection) {
    for (size_t i = 0; i < G_N_ELEMENTS(presets); i++) {
        bool is_wanted =
            !query_is_by(&presets[i].query, "rank") || profile_has_ranks(selection->profile);
        g_autoptr(Table) table = is_wanted ? run(selection, presets[i].query) : nullptr;
        fprintf(page->out, "%s\n\"%s\":", i ? "," : "", presets[i].name);
        write_sections(page, table);
    }
}

static bool shows_source(const Table *table) {
    for (const Table *section = table; section; section = section->next)
        for (size_t i = 0; i < section->row_count; i++)
            if (table_cell(section, section->rows[i], "source").type == CELL_SOURCE)
                return true;
    return false;
}

/* [the function's name, its sections] for the hottest functions whose source can be read. */
static void write_sources(PageWriter *page, const Selection *selection) {
    const Profile *profile = selection->profile;
    g_autoptr(Table) hotspots = run(selection, (Query){.view = "hotspots", .top = USUAL_TOP});
    for (size_t i = 0, written = 0; i < hotspots->row_count && written < SOURCE_FUNCTIONS; i++) {
        const Row *row = hotspots->rows[i];
        if (!row->target.file || !table_cell(hotspots, row, "self_samples").number)
            continue;
        g_autofree char *pattern = function_pattern(profile, row->target.function);
        g_autoptr(Table) source =
            run(selection, (Query){.view = "annotate", .function = pattern, .for_people = true});
        if (!shows_source(source))
            continue;
        fprintf(page->out, "%s\n[%u,", written++ ? "," : "",
                page_string(page, profile_function_name(profile, row->target.function)));
        write_sections(page, source);
        fputc(']', page->out);
    }
}

static unsigned lane_label(PageWriter *page, const Profile *profile, Id thread) {
    g_autofree char *label = profile_thread_label(profile, thread, 0);
    return page_string(page, label);
}

/* A lane is [label, spans...], and a span [from, to, state, reason, function]. */
static void write_timeline(PageWriter *page, const Selection *selection) {
    const Profile *profile = selection->profile;
    unsigned steps = TIMELINE_CELLS / selection->experiment->threads.count, lanes = 0;
    g_autoptr(GArray) spans = timeline_spans(selection, CLAMP(steps, FEWEST_STEPS, MOST_STEPS));
    fputs("{\"lanes\":[", page->out);
    for (unsigned i = 0; i < spans->len; i++) {
        const Span *span = &g_array_index(spans, Span, i);
        Id function = selection->experiment->sites.at[span->site].function;
        bool starts_lane = !i || span->thread != span[-1].thread;
        lanes += starts_lane;
        if (lanes > MOST_LANES)
            continue;
        if (starts_lane)
            fprintf(page->out, "%s\n[%u", i ? "]," : "", lane_label(page, profile, span->thread));
        fprintf(page->out, ",[%.6f,%.6f,%u,%u,%u]", span->from_ns / 1e9, span->to_ns / 1e9,
                page_string(page, thread_state_name(span->state)),
                page_string(page, span->reason ? reason_name(span->reason) : nullptr),
                page_string(page, function ? profile_function_name(profile, function) : nullptr));
    }
    fprintf(page->out, "%s],\"omitted\":%u,\"from\":%.6f,\"to\":%.6f}", lanes ? "]" : "",
            lanes - MIN(lanes, MOST_LANES), selection->from_ns / 1e9, selection->to_ns / 1e9);
}

void page_data_write(const Selection *selection, FILE *out) {
    g_auto(PageWriter) page = page_writer(out);
    g_autofree char *filters = query_filters_text(selection->query);
    fprintf(out, "{\"version\":\"" PTU_VERSION "\",\"filters\":%u,\"tables\":{",
            page_string(&page, filters));
    write_tables(&page, selection);
    fputs("},\n\"sources\":[", out);
    write_sources(&page, selection);
    fputs("],\n\"timeline\":", out);
    write_timeline(&page, selection);
    fputs(",\n\"strings\":", out);
    page_write_strings(&page);
    fputs("}\n", out);
}
