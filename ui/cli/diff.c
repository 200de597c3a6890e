/* `ptu diff`: compares two experiments. */
#include "analyzer/diff.h"
#include "analyzer/suggest.h"
#include "ui/cli/command.h"
#include "ui/cli/output.h"
#include "ui/cli/query_options.h"
#include "ui/experiment_files.h"
#include "ui/open.h"

#include <math.h>
#include <string.h>

static const char summary[] =
    "Compares two experiments, by default the newest two, and tells changes from noise.\n"
    "\n"
    "Keys: --by ";

static const char examples[] =
    "Examples:\n"
    "  ptu diff                                  did the last change help?\n"
    "  ptu diff app.1.ptu app.4.ptu --by loop    which loops gained\n"
    "  ptu diff base.ptu new.ptu --fail-above 5  exit 1 if CPU time grew by over 5%";

typedef struct {
    Query *query;
    Output output;
    char **files;
    DiffOptions options;
    double limit_percent;
} Request;

/* Without text, `percent` stays as it is. */
static bool parse_percent(const char *option, const char *text, double *percent, GError **error) {
    if (!text)
        return true;
    char *end;
    *percent = g_ascii_strtod(text, &end);
    return (end > text && (!*end || !strcmp(end, "%")) && *percent >= 0 && isfinite(*percent)) ||
           usage_failure(error, "%s takes a percentage such as 5, not '%s'", option, text);
}

static bool find_files(Request *request, char **words, GError **error) {
    unsigned count = g_strv_length(words);
    request->files = count == 0                                      ? newest_experiments(2, error)
                     : count == 2 && g_str_equal(words[0], words[1]) ? g_strdupv(words)
                                                                     : distinct_experiments(words);
    return request->files &&
           (g_strv_length(request->files) == 2 ||
            usage_failure(error, "name two experiments, the old one first; or "
                                 "none, for the newest two. A job's ranks are one experiment"));
}

static bool parse_request(Request *request, int argc, char **argv, GError **error) {
    g_autofree char *limit = nullptr, *noise = nullptr;
    gboolean totals = false;
    const GOptionEntry entries[] = {
        {"total", 0, 0, G_OPTION_ARG_NONE, &totals, "Compare total rather than self costs",
         nullptr},
        {"noise", 0, 0, G_OPTION_ARG_FILENAME, &noise,
         "How much equal runs differ on this machine (default 10)", "PERCENT"},
        {"fail-above", 0, 0, G_OPTION_ARG_FILENAME, &limit,
         "Exit with status 1 if the whole cost grew by more than this", "PERCENT"},
        {},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("[OLD NEW]");
    g_autofree char *keys = g_strjoinv("|", (char **)diff_keys);
    g_autofree char *introduction = g_strconcat(summary, keys, nullptr);
    g_option_context_set_summary(context, introduction);
    g_option_context_set_description(context, examples);
    add_query_options(context, request->query,
                      (const char *const[]){"by", "sort", "top", "event", nullptr});
    g_option_context_add_main_entries(context, entries, nullptr);
    output_add_options(context, &request->output);
    g_auto(GStrv) words = nullptr;
    if (!parse_command_line(context, argc, argv, &words, nullptr, error))
        return false;
    request->options.totals = totals;
    const char *by = request->query->by;
    return (!by || find_choice("--by", by, diff_keys, error) >= 0) &&
           parse_percent("--noise", noise, &request->options.noise_percent, error) &&
           parse_percent("--fail-above", limit, &request->limit_percent, error) &&
           find_files(request, words, error);
}

static bool compare(Request *request, GError **error) {
    char **files = request->files;
    g_autoptr(Profile) old = open_profile((char *[]){files[0], nullptr}, error);
    g_autoptr(Profile) new = old ? open_profile((char *[]){files[1], nullptr}, error) : nullptr;
    output_prepare_query(&request->output, request->query);
    Growth growth;
    g_autoptr(Table) table =
        new ? diff_compare(old, new, request->query, request->options, &growth, error) : nullptr;
    if (!table)
        return false;
    table->title = table_printf(table, "From %s to %s: %s", files[0], files[1], table->title);
    if (!output_table(&request->output, table, error))
        return false;
    if (growth.beyond_sampling_error && growth.percent > request->limit_percent)
        return failure(error, "the cost grew by %.1f%%, and --fail-above allows %g%%",
                       growth.percent, request->limit_percent);
    return true;
}

static int run_diff(int argc, char **argv, GError **error) {
    g_autoptr(Query) query = query_new(nullptr);
    Request request = {
        .query = query, .options.noise_percent = USUAL_NOISE_PERCENT, .limit_percent = INFINITY};
    bool done = parse_request(&request, argc, argv, error) && compare(&request, error);
    g_strfreev(request.files);
    return !done;
}

const Command diff_command = {
    .name = "diff",
    .summary = "compare two experiments: did the change help?",
    .run = run_diff,
};
