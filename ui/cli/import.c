/* `ptu import`. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "collector/import/import.h"
#include "collector/output.h"
#include "common/clock.h"
#include "ui/cli/command.h"

static const char examples[] =
    "Examples:\n"
    "  ptu import perf.data                   writes perf.1.ptu; then run `ptu report`\n"
    "  ptu import old.data -o old.ptu\n"
    "  perf record -g -o - ./app | ptu import -\n\n"
    "Code is named from the binaries of this machine, where they are the recorded ones.\n";

typedef struct {
    const char *path; /* null for the next STEM.N.ptu */
    const char *stem;
    Output *output;
} Destination;

static bool write_experiment(void *context, Experiment *experiment, GError **error) {
    Destination *to = context;
    if (!to->output)
        to->output = output_new(experiment, to->path, to->stem, error);
    return to->output && output_flush(to->output, error);
}

static GBytes *read_to_end(const char *path, GError **error) {
    char *bytes;
    size_t size;
    return g_file_get_contents(path, &bytes, &size, error) ? g_bytes_new_take(bytes, size)
                                                           : nullptr;
}

static GBytes *read_input(const char *path, const char *output, PerfData *data, GError **error) {
    struct stat status, other;
    if (stat(path, &status))
        return null_failure(error, "cannot read %s: %s", data->name, g_strerror(errno));
    if (S_ISDIR(status.st_mode))
        return null_failure(error,
                            "cannot import %s: it is a folder; name a file of `perf record`, "
                            "made without --threads",
                            data->name);
    if (output && !stat(output, &other) && other.st_dev == status.st_dev &&
        other.st_ino == status.st_ino)
        return null_failure(error, "%s is the recording itself; choose another -o", output);
    if (S_ISCHR(status.st_mode))
        return null_failure(error, "cannot import %s: it is a device", data->name);
    bool regular = S_ISREG(status.st_mode);
    g_autoptr(GMappedFile) file = regular ? g_mapped_file_new(path, false, error) : nullptr;
    GBytes *bytes = file      ? g_mapped_file_get_bytes(file)
                    : regular ? nullptr
                              : read_to_end(path, error);
    data->modified_unix_ns =
        regular ? file_modified_ns(&status) : g_get_real_time() * MICROSECOND_NS;
    data->bytes = bytes ? g_bytes_get_data(bytes, &data->size) : nullptr;
    return bytes;
}

static bool import(const char *input, const char *output, GError **error) {
    bool piped = g_str_equal(input, "-");
    PerfData data = {.name = piped ? "the standard input" : input};
    g_autoptr(GBytes) bytes = read_input(piped ? "/dev/stdin" : input, output, &data, error);
    if (!bytes)
        return false;
    g_autofree char *stem = piped ? g_strdup("perf") : g_strdup(input);
    if (g_str_has_suffix(stem, ".data"))
        stem[strlen(stem) - strlen(".data")] = 0;
    Destination to = {.path = output, .stem = stem};
    g_autoptr(Recorder) recorder = import_perf_data(&data, write_experiment, &to, error);
    if (recorder)
        fprintf(stderr, "ptu: wrote %s: %" PRIu64 " samples. Next: ptu report%s%s\n",
                output_path(to.output), recorder->sample_count, output ? " -i " : "", output ?: "");
    output_free(to.output);
    return recorder;
}

static int run(int argc, char **argv, GError **error) {
    g_autofree char *output = nullptr;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write FILE, not the next NAME.N.ptu",
         "FILE"},
        {},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("PERF.DATA");
    g_option_context_set_summary(context, "Turns a recording of `perf record` into an experiment.");
    g_option_context_set_description(context, examples);
    g_option_context_add_main_entries(context, entries, nullptr);
    if (!parse_options(context, &argc, &argv, error))
        return PTU_ERROR_USAGE;
    if (argc != 2)
        return usage_failure(error, "name one recording: `ptu import perf.data`");
    return import(argv[1], output, error) ? 0 : PTU_ERROR_FAILED;
}

const Command import_command = {"import", "turn a perf.data file into an experiment", run};
