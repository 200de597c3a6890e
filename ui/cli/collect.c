/* `ptu collect`. */
#include "collector/collect.h"
#include "ui/cli/command.h"
#include "ui/cli/setup.h"

static const char examples[] =
    "Analyses:\n"
    "  hotspots   stacks, data addresses, sharing and waits (the default)\n"
    "  memory     adds the allocating line of heap blocks, first touch and precise events\n"
    "  events     adds cycles and instructions; needs a PMU\n"
    "  calls      adds exact call counts\n\n"
    "Examples:\n"
    "  ptu collect -- ./app input.dat         writes app.1.ptu; then run `ptu report`\n"
    "  ptu collect -a memory -- ./app         also name heap blocks\n"
    "  ptu collect -p 4242 -d 10              ten seconds of a running process\n"
    "  ptu collect --delay 5 -- ./app         skip a warm-up\n"
    "  mpirun -n 4 ptu collect -- ./app       a file for each rank, reported as one\n"
    "  ptu collect --project solver           a set-up saved in ptu.ini\n";

static bool check(const CollectOptions *options, GError **error) {
    if (!options->command == !options->attach_pid)
        return usage_failure(error, options->command ? "give either a command or -p, not both"
                                                     : "what to profile? Write `ptu collect -- "
                                                       "./app ARGUMENTS`, or `ptu collect -p PID`");
    if (options->attach_pid < 0)
        return usage_failure(error, "%d is no process id", options->attach_pid);
    if (options->attach_pid && options->analysis == ANALYSIS_CALLS)
        return usage_failure(error, "calls can be counted only in a program that ptu starts");
    if ((options->counted_modules || options->counted_functions) &&
        options->analysis != ANALYSIS_CALLS)
        return usage_failure(error, "--module and --function choose what `-a calls` counts; to "
                                    "narrow a report, give them to `ptu report`");
    return true;
}

static int run(int argc, char **argv, GError **error) {
    g_auto(Setup) setup = {};
    g_autofree char *project = nullptr, *config = nullptr;
    g_auto(GStrv) analyses = nullptr, modules = nullptr, functions = nullptr;
    int pid = 0;
    gboolean paused = false;
    const GOptionEntry entries[] = {
        {"analysis", 'a', 0, G_OPTION_ARG_FILENAME_ARRAY, &analyses, "What to measure: see below",
         "NAME"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &setup.output,
         "Write FILE, not the next PROGRAM.N.ptu", "FILE"},
        {"frequency", 'F', 0, G_OPTION_ARG_FILENAME, &setup.rate,
         "Samples a second of each busy thread (997)", "HZ"},
        {"events", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &setup.events,
         "Also sample these, such as cycles,page-faults", "EVENTS"},
        {"duration", 'd', 0, G_OPTION_ARG_FILENAME, &setup.duration,
         "Stop recording after this; the program runs on", "SECONDS"},
        {"pid", 'p', 0, G_OPTION_ARG_INT, &pid, "Attach to a running process", "PID"},
        {"delay", 0, 0, G_OPTION_ARG_FILENAME, &setup.delay, "Begin to sample after this",
         "SECONDS"},
        {"paused", 0, 0, G_OPTION_ARG_NONE, &paused, "Begin to sample at `ptu resume`", nullptr},
        {"module", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &modules,
         "With -a calls: count in this library or program", "NAME"},
        {"function", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &functions,
         "With -a calls: count this function", "NAME"},
        {"project", 0, 0, G_OPTION_ARG_FILENAME, &project, "Run a project of ptu.ini", "NAME"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &config, "Read FILE in place of ptu.ini", "FILE"},
        {},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("(-- COMMAND... | -p PID)");
    g_option_context_set_summary(context,
                                 "Runs a program, or attaches to one, and records an experiment.");
    g_option_context_set_description(context, examples);
    g_option_context_add_main_entries(context, entries, nullptr);
    if (!parse_before_command(context, argc, argv, &setup.command, error))
        return PTU_ERROR_USAGE;
    if (analyses && analyses[1])
        return usage_failure(error, "a run has one analysis: collect `%s` and `%s` in turn",
                             analyses[0], analyses[1]);
    if (config && !g_file_test(config, G_FILE_TEST_EXISTS))
        return usage_failure(error, "--config: there is no file %s", config);
    setup.analysis = analyses ? g_strdup(analyses[0]) : nullptr;
    const char *path = config ?: SETUP_FILE;
    CollectOptions options = {.attach_pid = pid,
                              .paused = paused,
                              .counted_modules = modules,
                              .counted_functions = functions};
    if ((project && !setup_add_project(&setup, path, project, error)) ||
        !setup_resolve(&setup, path, &options, error) || !check(&options, error))
        return PTU_ERROR_USAGE;
    return collect_run(&options, error);
}

const Command collect_command = {"collect", "run a program, or attach to one, and record it", run};
