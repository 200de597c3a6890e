#include "ui/cli/command.h"

#include <stdio.h>

/* GOption would show a group only under an option of its own, such as --help-filters. */
static gboolean show_help(const char *, const char *, void *context, GError **) {
    char *help = g_option_context_get_help(context, false, nullptr);
    fputs(help, stdout);
    g_free(help);
    exit(EXIT_SUCCESS);
}

bool parse_options(GOptionContext *context, int *argc, char ***argv, GError **error) {
    static const GOptionEntry entries[] = {
        {"help", 'h', G_OPTION_FLAG_NO_ARG | G_OPTION_FLAG_IN_MAIN, G_OPTION_ARG_CALLBACK,
         show_help, "Show this help", nullptr},
        {}};
    GOptionGroup *help = g_option_group_new("help", "Help:", "", context, nullptr);
    g_option_group_add_entries(help, entries);
    g_option_context_add_group(context, help);
    g_option_context_set_help_enabled(context, false);
    return g_option_context_parse(context, argc, argv, error);
}

bool parse_before_command(GOptionContext *context, int argc, char **argv, char ***command,
                          GError **error) {
    g_option_context_set_strict_posix(context, true);
    if (!parse_options(context, &argc, &argv, error))
        return false;
    int first = argc > 1 && !strcmp(argv[1], "--") ? 2 : 1;
    if (first < argc)
        *command = g_strdupv(argv + first);
    return true;
}
