/* `ptu export`: writes an experiment for a browser or another tool. */
#include "ui/export/export.h"
#include "analyzer/suggest.h"
#include "ui/cli/command.h"
#include "ui/cli/output.h"
#include "ui/cli/query_options.h"
#include "ui/open.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char *const format_names[] = {"folded", "pprof", "trace", "html", nullptr};

static const struct {
    Exporter *write;
    const char *example_file; /* null if the format may go to a terminal */
} formats[] = {
    {export_folded, nullptr},
    {export_pprof, "profile.pb.gz"},
    {export_trace, "trace.json"},
    {export_html, "report.html"},
};

static const char summary[] =
    "Writes an experiment for a browser or another tool.\n"
    "\n"
    "Formats:\n"
    "  html     one offline page: findings, flame graph, tables, timeline, source\n"
    "  folded   a line for each stack, for flame graph tools\n"
    "  pprof    for `go tool pprof` and its kin\n"
    "  trace    Chrome trace events, for Perfetto";

static const char examples[] = "Examples:\n"
                               "  ptu export html -o report.html\n"
                               "  ptu export pprof -i app.1.ptu -o profile.pb.gz\n"
                               "  ptu export trace --time 2:3 -o trace.json\n"
                               "  ptu export folded --thread 1 | grep solve";

static bool write_file(Exporter *write, const Selection *selection, const char *path,
                       GError **error) {
    FILE *out = fopen(path, "we");
    if (!out)
        return failure(error, "cannot write %s: %s", path, g_strerror(errno));
    write(selection, out);
    bool written = flush_stream(out, path, error);
    if (fclose(out) && written)
        return failure(error, "cannot write %s: %s", path, g_strerror(errno));
    return written;
}

/* The index of the format, or -1. */
static int choose_format(char **words, const char *path, GError **error) {
    int format = -1;
    if (g_strv_length(words) != 1)
        (void)usage_failure(error, "name one format: folded, pprof, trace or html");
    else if (path && g_str_has_suffix(path, ".ptu"))
        (void)usage_failure(error, "-o %s would overwrite an experiment; -i names the input", path);
    else
        format = find_choice("export", words[0], format_names, error);
    if (format < 0 || path || !formats[format].example_file || !isatty(STDOUT_FILENO))
        return format;
    (void)usage_failure(error, "%s is not for a terminal; add -o %s", words[0],
                        formats[format].example_file);
    return -1;
}

static bool export(int argc, char **argv, GError **error) {
    g_autoptr(Query) query = query_new(nullptr);
    g_auto(GStrv) files = nullptr, words = nullptr;
    g_autofree char *path = nullptr;
    const GOptionEntry entries[] = {{"output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
                                     "Write this file, not standard output", "FILE"},
                                    {}};
    g_autoptr(GOptionContext) context = g_option_context_new("html|folded|pprof|trace");
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, examples);
    add_query_options(context, query, (const char *const[]){"event", "source-dir", nullptr});
    add_input_option(context, &files);
    g_option_context_add_main_entries(context, entries, nullptr);
    if (!parse_command_line(context, argc, argv, &words, &files, error))
        return false;

    int format = choose_format(words, path, error);
    g_autoptr(Profile) profile = format >= 0 ? open_profile(files, error) : nullptr;
    g_autoptr(Selection) selection = profile ? selection_new(profile, query, error) : nullptr;
    if (!selection)
        return false;
    if (path && strcmp(path, "-") != 0)
        return write_file(formats[format].write, selection, path, error);
    formats[format].write(selection, stdout);
    return flush_stream(stdout, "standard output", error);
}

static int run_export(int argc, char **argv, GError **error) {
    return !export(argc, argv, error);
}

const Command export_command = {
    .name = "export",
    .summary = "write an HTML page, folded stacks, a pprof profile or a trace",
    .run = run_export,
};
