/* `ptu scale`: collects at several thread counts, and compares the runs. */
#include <unistd.h>

#include "analyzer/cell_format.h"
#include "analyzer/scaling.h"
#include "collector/launch.h"
#include "collector/source/machine.h"
#include "ui/cli/command.h"
#include "ui/cli/output.h"
#include "ui/open.h"

#define PLACEHOLDER "{threads}"
enum { MOST_THREADS = 65536 };

static const char examples[] =
    "Each run gets its count in OMP_NUM_THREADS, and in place of " PLACEHOLDER " in the command.\n"
    "The experiments are kept, as PROGRAM.scaleN.tTHREADS.ptu.\n\n"
    "Examples:\n"
    "  ptu scale -- ./solver input.dat\n"
    "  ptu scale --threads 1,4,16 -- xz -k -f -T" PLACEHOLDER " big.tar\n";

typedef struct {
    char *threads, *analysis, *events, *rate;
    char **command;
    Output output;
} Request;

static void request_clear(Request *request) {
    g_free(request->threads);
    g_free(request->analysis);
    g_free(request->events);
    g_free(request->rate);
    g_strfreev(request->command);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static int compare_counts(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

/* By default, the powers of two up to the number of CPUs allowed, and that number. */
static bool parse_counts(const char *list, GArray *counts, GError **error) {
    for (int count = 1, cpus = (int)cpus_allowed_count(0); !list && count < 2 * cpus; count *= 2)
        g_array_append_vals(counts, &(int){MIN(count, cpus)}, 1);
    g_auto(GStrv) words = g_strsplit(list ?: "", ",", 0);
    for (char **word = words; *word; word++) {
        guint64 count;
        if (!g_ascii_string_to_unsigned(g_strstrip(*word), 10, 1, MOST_THREADS, &count, nullptr))
            return usage_failure(error, "--threads takes counts such as 1,2,4, not '%s'", *word);
        if (!g_array_binary_search(counts, &(int){count}, compare_counts, nullptr))
            g_array_sort(g_array_append_vals(counts, &(int){count}, 1), compare_counts);
    }
    return counts->len || usage_failure(error, "--threads takes counts such as 1,2,4");
}

static char *file_name(const char *program, unsigned series, int threads) {
    g_autofree char *name = g_path_get_basename(program);
    return g_strdup_printf("%s.scale%u.t%d.ptu", name, series, threads);
}

/* The first N for which none of the files exists. */
static unsigned free_series(const char *program, const GArray *counts) {
    unsigned series = 1;
    for (unsigned i = 0; i < counts->len;) {
        g_autofree char *path = file_name(program, series, g_array_index(counts, int, i));
        bool taken = g_file_test(path, G_FILE_TEST_EXISTS);
        series += taken;
        i = taken ? 0 : i + 1;
    }
    return series;
}

static GStrv collect_arguments(const Request *request, const char *path, const char *threads) {
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, "/proc/self/exe", "ptu", "collect", "-o", path, nullptr);
    const char *passed[][2] = {
        {"-a", request->analysis}, {"-e", request->events}, {"-F", request->rate}};
    for (unsigned i = 0; i < G_N_ELEMENTS(passed); i++)
        if (passed[i][1])
            g_strv_builder_add_many(arguments, passed[i][0], passed[i][1], nullptr);
    g_strv_builder_add(arguments, "--");
    for (char **word = request->command; *word; word++) {
        g_autoptr(GString) filled = g_string_new(*word);
        g_string_replace(filled, PLACEHOLDER, threads, 0);
        g_strv_builder_add(arguments, filled->str);
    }
    return g_strv_builder_end(arguments);
}

static void keep_standard_output_clear(void *) {
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

static bool collect(const Request *request, const char *path, int threads, GError **error) {
    g_autofree char *count = g_strdup_printf("%d", threads);
    g_auto(GStrv) arguments = collect_arguments(request, path, count),
                  environment = g_environ_setenv(g_get_environ(), "OMP_NUM_THREADS", count, true);
    int status;
    if (!g_spawn_sync(nullptr, arguments, environment,
                      G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_CHILD_INHERITS_STDIN |
                          G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                      request->output.format == FORMAT_TEXT ? nullptr : keep_standard_output_clear,
                      nullptr, nullptr, nullptr, &status, error))
        return false;
    return !status || failure(error, "the run with %d thread%s failed with status %d", threads,
                              plural(threads), exit_status_of(status));
}

static bool scale(const Request *request, GError **error) {
    g_autoptr(GArray) counts = g_array_new(false, false, sizeof(int));
    if (!parse_counts(request->threads, counts, error))
        return false;
    g_autoptr(Scaling) scaling = scaling_new();
    unsigned series = free_series(request->command[0], counts);
    for (unsigned i = 0; i < counts->len; i++) {
        int threads = g_array_index(counts, int, i);
        g_autofree char *path = file_name(request->command[0], series, threads);
        g_autoptr(Profile) profile = collect(request, path, threads, error)
                                         ? open_profile((char *[]){path, nullptr}, error)
                                         : nullptr;
        if (!profile || !scaling_add(scaling, profile, threads, error))
            return false;
    }
    g_autoptr(Table) table = scaling_table(scaling, request->output.format == FORMAT_TEXT);
    return output_table(&request->output, table, error);
}

static int run(int argc, char **argv, GError **error) {
    g_auto(Request) request = {};
    const GOptionEntry entries[] = {
        {"threads", 0, 0, G_OPTION_ARG_FILENAME, &request.threads,
         "The counts, such as 1,2,4; by default up to all CPUs", "COUNTS"},
        {"analysis", 'a', 0, G_OPTION_ARG_FILENAME, &request.analysis, "As for `ptu collect`",
         "NAME"},
        {"events", 'e', 0, G_OPTION_ARG_FILENAME, &request.events, "As for `ptu collect`",
         "EVENTS"},
        {"frequency", 'F', 0, G_OPTION_ARG_FILENAME, &request.rate, "As for `ptu collect`", "HZ"},
        {},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("-- COMMAND...");
    g_option_context_set_summary(
        context, "Runs a program at several thread counts, and shows what grows with them.");
    g_option_context_set_description(context, examples);
    g_option_context_add_main_entries(context, entries, nullptr);
    output_add_options(context, &request.output);
    if (!parse_before_command(context, argc, argv, &request.command, error))
        return PTU_ERROR_USAGE;
    if (!request.command)
        return usage_failure(error, "what to run? Write `ptu scale -- ./app ARGUMENTS`");
    return !scale(&request, error);
}

const Command scale_command = {"scale",
                               "run a program at several thread counts, and show what grows", run};
