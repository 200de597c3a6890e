/* A command of `ptu`, such as `collect`. */
#pragma once

#include "common/error.h"

typedef struct {
    const char *name;
    const char *summary; /* one line for `ptu --help` */
    /* `argv[0]` is the command's name. Gives the exit status; if it sets `error`, the caller prints
     * that and exits with its code (2 for an error of GOption). */
    int (*run)(int argc, char **argv, GError **error);
} Command;

extern const Command collect_command, report_command, diff_command, export_command, import_command,
    scale_command, pause_command, resume_command, doctor_command;

/* As g_option_context_parse(), with one --help that shows every option and exits. */
bool parse_options(GOptionContext *context, int *argc, char ***argv, GError **error);

/* Parses the options before a command line to run, and copies that to `command` if there is one. */
bool parse_before_command(GOptionContext *context, int argc, char **argv, char ***command,
                          GError **error);
