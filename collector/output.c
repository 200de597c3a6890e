#include "collector/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/error.h"
#include "common/experiment/file.h"

/* Ranks cannot talk to each other, and jobs may start side by side in one folder. So rank 0 alone
 * picks N; the others write under a name made from their group until they find its file. */
constexpr uint64_t RANK_ZERO_WAIT_NS = 2 * SECOND_NS;
constexpr int RANK_ZERO_POLL_US = 20000;

struct Output {
    Experiment *experiment;
    ExperimentWriter *writer;
    int fd;
    char *path, *program;
    bool created, flushed;
    bool seeks_rank_zero;
};

/* Ranks may share a device, and each has its own descriptors. */
static char *with_rank(const char *path, int rank) {
    struct stat status;
    if (rank == NO_RANK || (!stat(path, &status) && S_ISCHR(status.st_mode)) ||
        g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/"))
        return g_strdup(path);
    int stem = strlen(path) - (g_str_has_suffix(path, ".ptu") ? strlen(".ptu") : 0);
    return g_strdup_printf("%.*s.rank%d.ptu", stem, path, rank);
}

static char *numbered(const Output *output, uint64_t number, int rank) {
    g_autofree char *path = g_strdup_printf("%s.%" PRIu64 ".ptu", output->program, number);
    return with_rank(path, rank);
}

/* The highest N of any PROGRAM.N….ptu here; with `own`, of one by this job's rank 0. 0 if none. */
static uint64_t highest_number(const Output *output, const Run *own) {
    g_autoptr(GDir) folder = g_dir_open(".", 0, nullptr);
    g_autofree char *prefix = g_strconcat(output->program, ".", nullptr);
    uint64_t highest = 0;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (!g_str_has_prefix(name, prefix) || !g_str_has_suffix(name, ".ptu"))
            continue;
        char *rest;
        uint64_t number = g_ascii_strtoull(name + strlen(prefix), &rest, 10);
        if (number <= highest || number > UINT32_MAX || *rest != '.')
            continue;
        Run run;
        if (!own || (!strcmp(rest, ".rank0.ptu") && experiment_peek(name, &run, nullptr) &&
                     runs_belong_together(&run, own)))
            highest = number;
    }
    return highest;
}

/* Takes `path`. */
static bool create(Output *output, char *path) {
    g_free(output->path);
    output->path = path;
    output->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return output->created = output->fd >= 0;
}

static void open_file(Output *output, const char *path) {
    const Run *run = &output->experiment->runs.at[1];
    output->seeks_rank_zero = !path && run->rank > 0;
    if (!path && !output->seeks_rank_zero) {
        uint64_t number = highest_number(output, nullptr) + 1;
        while (!create(output, numbered(output, number, run->rank)) && errno == EEXIST)
            number++;
        return;
    }
    g_autofree char *by_group =
        g_strdup_printf("%s.job-%016" PRIx64 ".ptu", output->program, run->group);
    if (!create(output, with_rank(path ?: by_group, run->rank)) && errno == EEXIST && path)
        output->fd = open(output->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
}

Output *output_new(Experiment *experiment, const char *path, const char *program, GError **error) {
    g_autoptr(Output) output = g_new0(Output, 1);
    output->experiment = experiment;
    output->program = g_path_get_basename(program ?: "");
    g_strcanon(output->program, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+-._", '_');
    open_file(output, path);
    if (output->fd < 0)
        return null_failure(error, "cannot write %s: %s", output->path, g_strerror(errno));
    output->writer = experiment_writer_new(experiment, output->fd, output->path);
    return g_steal_pointer(&output);
}

void output_free(Output *output) {
    if (!output)
        return;
    if (output->created && !output->flushed)
        unlink(output->path);
    experiment_writer_free(output->writer);
    g_free(output->path);
    g_free(output->program);
    g_free(output);
}

/* The name beside rank 0's newest file; null if there is none, or it is that of an earlier run. */
static char *name_after_rank_zero(const Output *output, const Run *run) {
    uint64_t number = highest_number(output, run);
    g_autofree char *path = number ? numbered(output, number, run->rank) : nullptr;
    return path && access(path, F_OK) ? g_steal_pointer(&path) : nullptr;
}

static void follow_rank_zero(Output *output) {
    const Run *run = &output->experiment->runs.at[1];
    uint64_t deadline_ns = clock_now_ns() + (run->named ? RANK_ZERO_WAIT_NS : 0);
    g_autofree char *path = nullptr;
    while (!(path = name_after_rank_zero(output, run)) && clock_now_ns() < deadline_ns)
        g_usleep(RANK_ZERO_POLL_US);
    if (!path || rename(output->path, path))
        return;
    output->seeks_rank_zero = false;
    g_free(output->path);
    output->path = g_steal_pointer(&path);
}

bool output_flush(Output *output, GError **error) {
    struct stat status;
    if (!output->flushed && !fstat(output->fd, &status) && status.st_size &&
        ftruncate(output->fd, 0))
        return failure(error, "cannot replace %s: %s", output->path, g_strerror(errno));
    if (!experiment_writer_flush(output->writer, error))
        return false;
    output->flushed = true;
    if (output->seeks_rank_zero)
        follow_rank_zero(output);
    return true;
}

const char *output_path(const Output *output) {
    return output->path;
}
