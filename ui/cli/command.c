#include "ui/cli/command.h"

bool parse_before_command(GOptionContext *context, int argc, char **argv, char ***command,
                          GError **error) {
    g_option_context_set_strict_posix(context, true);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;
    int first = argc > 1 && !strcmp(argv[1], "--") ? 2 : 1;
    if (first < argc)
        *command = g_strdupv(argv + first);
    return true;
}
