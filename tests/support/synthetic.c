#include "tests/support/synthetic.h"

#include "common/clock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

Experiment *synthetic_new(void) {
    Experiment *experiment = experiment_new();
    Id app = experiment_add_string(experiment, "app");
    Id run = experiment_add_run(
        experiment, (Run){.rank = NO_RANK,
                          .command = app,
                          .host = experiment_add_string(experiment, "host"),
                          .isa = experiment_add_string(experiment, "x86_64"),
                          .source = experiment_add_string(experiment, "perf_event"),
                          .analysis = experiment_add_string(experiment, "hotspots"),
                          .cpus = 4,
                          .frequency_hz = 1000,
                          .measured = MEASURED_STACKS | MEASURED_CPU_TIME | MEASURED_CPU_NUMBERS,
                          .named = true});
    experiment_add_event(experiment, (Event){.name = experiment_add_string(experiment, "cpu-clock"),
                                             .type = EVENT_TIME});
    experiment_add_process(experiment, (Process){.run = run, .pid = 100, .name = app});
    synthetic_thread(experiment, 1);
    return experiment;
}

Id synthetic_thread(Experiment *experiment, Id thread) {
    while (experiment->threads.count <= thread)
        experiment_add_thread(experiment,
                              (Thread){.process = 1,
                                       .tid = 99 + experiment->threads.count,
                                       .name = experiment_add_string(experiment, "app")});
    return thread;
}

/* Cuts `text` at a mark that a number follows, and gives the number. */
static unsigned cut_number(char *text, char mark, unsigned otherwise) {
    char *at = strrchr(text, mark);
    if (!at || !g_ascii_isdigit(at[1]))
        return otherwise;
    *at = '\0';
    return strtoul(at + 1, nullptr, 10);
}

static Id add_site(Experiment *experiment, Id module, Id file, char *text, Id inlined_at) {
    unsigned line = cut_number(text, ':', 1), body_line = cut_number(text, '{', 0);
    Id function = experiment_add_function(
        experiment, (Function){.module = module,
                               .name = experiment_add_string(experiment, text),
                               .file = file,
                               .line = body_line ? body_line : 1,
                               .flags = body_line ? FUNCTION_OUTLINED : 0});
    return experiment_add_site(experiment, (Site){function, file, line, inlined_at});
}

static Id add_location(Experiment *experiment, char *frame) {
    char *mark = strchr(frame, '!');
    g_autofree char *name = mark ? g_strndup(frame, mark - frame) : g_strdup("app");
    g_autofree char *path = g_strdup_printf("/bin/%s", name);
    g_autofree char *source = g_strdup_printf("/src/%s.c", name);
    Id module =
        experiment_add_module(experiment, (Module){.path = experiment_add_string(experiment, path),
                                                   .program = !strcmp(name, "app")});
    Id file = experiment_add_string(experiment, source), site = 0;
    /* Only a `>` after a line parts inline frames, so that names may be templates. */
    g_auto(GStrv) parts = g_regex_split_simple("(?<=[0-9])>(?=\\w)", mark ? mark + 1 : frame, 0, 0);
    for (char **part = parts; *part; part++)
        site = add_site(experiment, module, file, *part, site);
    return experiment_add_location(
        experiment, (Location){.module = module, .address = 0x1000 + 16 * site, .site = site});
}

Id synthetic_stack(Experiment *experiment, const char *frames) {
    g_auto(GStrv) parts = g_strsplit(frames, ";", -1);
    Id stack = 0;
    for (char **part = parts; *part; part++) {
        Id location = strcmp(*part, "?") ? add_location(experiment, *part) : 0;
        stack = experiment_add_stack(experiment, (Stack){stack, location});
    }
    return stack;
}

static uint64_t next_time_ns(const Experiment *experiment, Id thread) {
    for (Id id = experiment->samples.count - 1; id > 0; id--)
        if (experiment->samples.at[id].thread == thread)
            return experiment->samples.at[id].time_ns + MILLISECOND_NS;
    return 0;
}

void synthetic_add_samples(Experiment *experiment, unsigned count, const char *frames,
                           Sample like) {
    like.stack = frames ? synthetic_stack(experiment, frames) : like.stack;
    like.thread = synthetic_thread(experiment, MAX(like.thread, 1));
    like.event = MAX(like.event, 1);
    like.weight = like.weight ? like.weight : MILLISECOND_NS;
    like.time_ns = like.time_ns ? like.time_ns : next_time_ns(experiment, like.thread);
    Run *run = &experiment->runs.at[1];
    for (unsigned i = 0; i < count; i++) {
        experiment_add_sample(experiment, like);
        like.time_ns += MILLISECOND_NS;
        run->wall_ns = MAX(run->wall_ns, like.time_ns);
        run->cpu_ns += experiment->events.at[like.event].type == EVENT_TIME ? like.weight : 0;
    }
}

Query *synthetic_query(const char *arguments, GError **error) {
    g_auto(GStrv) words = nullptr;
    if (!g_shell_parse_argv(arguments, nullptr, &words, error))
        return nullptr;
    g_autoptr(Query) query = query_new(nullptr);
    for (char **word = words; *word; word++) {
        if (!g_str_has_prefix(*word, "--")) {
            query_set(query->view ? &query->function : &query->view, *word);
            continue;
        }
        const QueryOption *option = query_options;
        while (option->name && strcmp(option->name, *word + 2) != 0)
            option++;
        g_assert(option->name);
        if (!query_option_parse(query, option, option->argument ? *++word : nullptr, error))
            return nullptr;
    }
    return g_steal_pointer(&query);
}

Table *synthetic_report(const Profile *profile, const char *arguments, GError **error) {
    g_autoptr(Query) query = synthetic_query(arguments, error);
    return query ? query_run(profile, query, error) : nullptr;
}

static void append_cell(GString *text, Cell cell) {
    if (cell.type == CELL_NULL)
        g_string_append(text, "-");
    else if (cell_is_text(cell))
        g_string_append(text, cell.text);
    else if (cell.type == CELL_DRAWING)
        g_string_append(text, cell.drawing->text);
    else if (cell.type == CELL_ADDRESS)
        g_string_append_printf(text, "0x%" PRIx64, cell.number);
    else if (cell.type == CELL_BOOLEAN)
        g_string_append(text, cell.number ? "true" : "false");
    else
        g_string_append_printf(text, cell.type >= CELL_SECONDS ? "%.4g" : "%.0f", cell_value(cell));
}

char *table_golden(const Table *table, const char *columns) {
    g_auto(GStrv) names = g_strsplit(columns, " ", -1);
    for (char **name = names; *name; name++)
        if (table_find_column(table, *name) < 0)
            return g_strdup_printf("no column %s", *name);
    GString *text = g_string_new(nullptr);
    for (size_t i = 0; i < table->row_count; i++)
        for (char **name = names; *name; name++) {
            append_cell(text, table_cell(table, table->rows[i], *name));
            g_string_append(text, name[1] ? " | " : "\n");
        }
    return g_string_free(text, false);
}

char *report_golden(const Profile *profile, const char *arguments, const char *columns) {
    g_autoptr(GError) error = nullptr;
    g_autoptr(Table) table = synthetic_report(profile, arguments, &error);
    return table ? table_golden(table, columns) : g_strconcat("error: ", error->message, nullptr);
}
