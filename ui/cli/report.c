/* `ptu report`: prints one view of an experiment. */
#include "analyzer/view.h"
#include "ui/cli/command.h"
#include "ui/cli/output.h"
#include "ui/cli/query_options.h"
#include "ui/open.h"

static const char examples[] =
    "Examples:\n"
    "  ptu report                            the newest experiment at a glance\n"
    "  ptu report hotspots --by line         the hottest source lines\n"
    "  ptu report tree --loops               which loop to parallelise\n"
    "  ptu report callers solve              who calls solve, and what it calls\n"
    "  ptu report annotate solve --asm       its instructions, each with its cost\n"
    "  ptu report sharing --expand           false sharing, by offset and thread\n"
    "  ptu report tree --thread 2 --time 1:3 one thread, for two seconds\n"
    "  ptu report hotspots -i app.1.ptu --format csv\n"
    "\n"
    "`man ptu-report` describes every view and column.";

static char *describe_views(void) {
    GString *text = g_string_new("Prints a view of an experiment.\n\nViews:");
    for (unsigned i = 0; view_at(i); i++) {
        const View *view = view_at(i);
        g_autofree char *usage =
            g_strconcat(view->name, view->takes_function ? " FUNCTION" : "", nullptr);
        g_string_append_printf(text, "\n  %-19s%s", usage, view->summary);
        if (view->keys) {
            g_autofree char *keys = g_strjoinv("|", (char **)view->keys);
            g_string_append_printf(text, "\n      --by %s", keys);
        }
    }
    return g_string_free(text, false);
}

static bool report(int argc, char **argv, GError **error) {
    g_autoptr(Query) query = query_new(nullptr);
    g_auto(GStrv) files = nullptr, words = nullptr;
    Output output = {};
    g_autoptr(GOptionContext) context = g_option_context_new("[VIEW [FUNCTION]]");
    g_autofree char *views = describe_views();
    g_option_context_set_summary(context, views);
    g_option_context_set_description(context, examples);
    add_query_options(context, query, nullptr);
    add_input_option(context, &files);
    output_add_options(context, &output);
    if (!parse_command_line(context, argc, argv, &words, &files, error))
        return false;
    if (g_strv_length(words) > 2)
        return usage_failure(error, "'%s' is one argument too many; quote a name that has spaces",
                             words[2]);

    /* With --by alone, the view that is meant is plain. */
    query_set(&query->view, words[0] ? words[0] : query->by ? "hotspots" : nullptr);
    query_set(&query->function, words[0] ? words[1] : nullptr);
    output_prepare_query(&output, query);
    g_autoptr(Profile) profile = query_check(query, error) ? open_profile(files, error) : nullptr;
    g_autoptr(Table) table = profile ? query_run(profile, query, error) : nullptr;
    return table && output_table(&output, table, error);
}

static int run_report(int argc, char **argv, GError **error) {
    return !report(argc, argv, error);
}

const Command report_command = {
    .name = "report",
    .summary = "print a view of an experiment: hotspots, trees, loops, sharing, waits",
    .run = run_report,
};
