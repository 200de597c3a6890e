/* Imports any bytes as a recording of perf. What is imported must open as an experiment. */
#include <sys/mman.h>

#include "collector/import/import.h"
#include "common/experiment/file.h"
#include "tests/fuzz/fuzz.h"

typedef struct {
    int file;
    ExperimentWriter *writer; /* null until the first write */
} Result;

static bool write_result(void *context, Experiment *experiment, GError **error) {
    Result *result = context;
    if (!result->writer) {
        result->file = memfd_create("experiment", 0);
        result->writer = experiment_writer_new(experiment, result->file, "");
    }
    return experiment_writer_flush(result->writer, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Result result = {};
    g_autoptr(GError) error = nullptr;
    g_autoptr(Recorder) recorder =
        import_perf_data(&(PerfData){bytes, size, "", 0}, write_result, &result, &error);
    g_assert(!recorder != !error);
    if (recorder) {
        g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", result.file);
        experiment_free(experiment_read(path, &error));
        g_assert_no_error(error);
    }
    experiment_writer_free(result.writer);
    return 0;
}
