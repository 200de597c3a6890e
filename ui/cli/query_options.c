#include "ui/cli/query_options.h"

#include <string.h>

#include "ui/cli/command.h"

static gboolean parse_option(const char *name, const char *value, void *query, GError **error) {
    const QueryOption *option = query_options;
    while (strcmp(option->name, name + strlen("--")) != 0)
        option++;
    return query_option_parse(query, option, value, error);
}

void add_query_options(GOptionContext *context, Query *query, const char *const *names) {
    GOptionGroup *options = g_option_group_new("", "", "", query, nullptr);
    GOptionGroup *filters = g_option_group_new(
        "filters",
        "Filters (repeat one for alternatives; different ones must all hold):", "Show the filters",
        query, nullptr);
    FOR_EACH_OPTION (option) {
        /* As file names, arguments keep their bytes in any locale. */
        int flags = option->argument ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG;
        GOptionEntry entries[] = {{option->name, 0, flags, G_OPTION_ARG_CALLBACK, parse_option,
                                   option->help, option->argument},
                                  {}};
        if (option->filter || !names || g_strv_contains(names, option->name))
            g_option_group_add_entries(option->filter ? filters : options, entries);
    }
    g_option_context_set_main_group(context, options);
    g_option_context_add_group(context, filters);
}

void add_input_option(GOptionContext *context, char ***files) {
    const GOptionEntry entries[] = {{"input", 'i', 0, G_OPTION_ARG_FILENAME_ARRAY, files,
                                     "Open this experiment, not the newest; repeat it to merge",
                                     "FILE"},
                                    {}};
    g_option_context_add_main_entries(context, entries, nullptr);
}

/* No view has a dot or a slash in its name. */
static bool names_file(const char *word) {
    return g_str_has_suffix(word, ".ptu") ||
           (strpbrk(word, "./") && g_file_test(word, G_FILE_TEST_IS_REGULAR));
}

bool parse_command_line(GOptionContext *context, int argc, char **argv, char ***words,
                        char ***files, GError **error) {
    if (!parse_options(context, &argc, &argv, error))
        return false;

    g_autoptr(GStrvBuilder) others = g_strv_builder_new(), inputs = g_strv_builder_new();
    if (files && *files)
        g_strv_builder_addv(inputs, (const char **)*files);
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], "--") != 0)
            g_strv_builder_add(files && names_file(argv[i]) ? inputs : others, argv[i]);
    *words = g_strv_builder_end(others);
    if (files) {
        g_strfreev(*files);
        *files = g_strv_builder_end(inputs);
    }
    return true;
}
