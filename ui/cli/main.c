/* `ptu`: finds the command, and turns its error into a message and an exit status. */
#include <locale.h>
#include <stdio.h>

#include "analyzer/suggest.h"
#include "ui/cli/command.h"
#include "ui/cli/output.h"
#include "ui/complaint.h"

static const Command *const commands[] = {
    &collect_command, &report_command, &diff_command,   &export_command, &scale_command,
    &import_command,  &pause_command,  &resume_command, &doctor_command,
};

static void print_help(FILE *out) {
    fputs("ptu finds out where a parallel program spends its time, and why it does not scale.\n\n"
          "Usage: ptu COMMAND [OPTION...]\n\nCommands:\n",
          out);
    for (unsigned i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-9s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nTo begin:\n"
          "  ptu collect -- ./app input.dat    run the program and record it\n"
          "  ptu report                        findings and hotspots of the newest recording\n"
          "  ptu report sharing --expand       falsely shared cachelines, by variable\n"
          "  ptu-tui                           browse it all in the terminal\n\n"
          "`ptu COMMAND --help` and `man ptu` tell more; `ptu --version` gives the version.\n",
          out);
}

static const Command *find_command(const char *name, GError **error) {
    Suggestion suggestion = {.typed = name};
    for (unsigned i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (!strcmp(name, commands[i]->name))
            return commands[i];
        suggestion_consider(&suggestion, commands[i]->name);
    }
    g_autofree char *nearest = suggestion_text(&suggestion);
    (void)usage_failure(error, "there is no command '%s'%s", name,
                        *nearest ? nearest : "; `ptu --help` lists them");
    return nullptr;
}

static int run(const char *name, int argc, char **argv, GError **error) {
    const Command *command = find_command(name, error);
    if (!command)
        return PTU_ERROR_USAGE;
    g_autofree char *title = g_strconcat("ptu ", name, nullptr);
    g_set_prgname(title);
    return command->run(argc, argv, error);
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    if (argc < 2) {
        print_help(stderr);
        return PTU_ERROR_USAGE;
    }
    bool help = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
    g_autoptr(GError) error = nullptr;
    int status = 0;
    if (!strcmp(argv[1], "--version"))
        puts("ptu " PTU_VERSION);
    else if (help && argc == 2)
        print_help(stdout);
    else if (help)
        status = run(argv[2], 2, (char *[]){argv[2], "--help", nullptr}, &error);
    else
        status = run(argv[1], argc - 1, argv + 1, &error);
    if (!error && flush_stream(stdout, "standard output", &error))
        return status;
    return complain("ptu", error);
}
