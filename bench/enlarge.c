/* Makes a large experiment out of a real one: copies of it, each with processes and threads of its
 * own, run one after the other, and hang their stacks under one of several roots. Or else the
 * copies are the ranks of one job. */
#include <stdio.h>
#include <stdlib.h>

#include "collector/output.h"
#include "common/experiment/file.h"

/* Moves the samples from `first` on, whose stacks are below `stack_count`, under a new root. */
static void vary_stacks(Experiment *large, Id first, Id stack_count, Id root_location) {
    g_autofree Id *moved = g_new(Id, stack_count);
    moved[0] = experiment_add_stack(large, (Stack){0, root_location});
    for (Id id = 1; id < stack_count; id++) {
        Stack stack = large->stacks.at[id];
        moved[id] = stack.location
                        ? experiment_add_stack(large, (Stack){moved[stack.caller], stack.location})
                        : id;
    }
    for (Id id = first; id < large->samples.count; id++)
        large->samples.at[id].stack = moved[large->samples.at[id].stack];
}

static bool write_file(Experiment *experiment, const char *path, GError **error) {
    g_autoptr(Output) output = output_new(experiment, path, nullptr, error);
    return output && output_flush(output, error);
}

static bool enlarge(const Experiment *real, const char *path, uint64_t samples, unsigned roots,
                    GError **error) {
    g_autoptr(Experiment) large = experiment_new();
    const Run *run = &real->runs.at[1];
    uint64_t copies = samples / MAX(real->samples.count - 1, 1) + 1;
    for (uint64_t copy = 0; copy < copies; copy++) {
        Id first = large->samples.count;
        experiment_merge(large, real, copy * run->wall_ns);
        if (copy % roots)
            vary_stacks(large, first, real->stacks.count, copy % roots % real->locations.count);
    }
    FOR_EACH_RECORD (process, large->processes)
        process->run = 1;
    large->runs.count = 2;
    large->runs.at[1].wall_ns *= copies;
    large->runs.at[1].cpu_ns *= copies;
    printf("%u samples, %u threads, %u stacks", large->samples.count - 1, large->threads.count - 1,
           large->stacks.count - 1);
    return write_file(large, path, error);
}

static bool write_ranks(const Experiment *real, const char *path, int count, GError **error) {
    for (int rank = 0; rank < count; rank++) {
        g_autoptr(Experiment) copy = experiment_new();
        experiment_merge(copy, real, 0);
        copy->runs.at[1].rank = rank;
        if (!write_file(copy, path, error))
            return false;
    }
    return true;
}

int main(int argc, char **argv) {
    if (argc != 4 && (argc != 5 || atoi(argv[4]) < 1)) {
        fputs("usage: enlarge REAL.ptu LARGE.ptu (SAMPLES ROOTS | RANKS)\n", stderr);
        return 2;
    }
    g_autoptr(GError) error = nullptr;
    g_autoptr(Experiment) real = experiment_read(argv[1], &error);
    if (real && (argc == 4 ? write_ranks(real, argv[2], atoi(argv[3]), &error)
                           : enlarge(real, argv[2], atoll(argv[3]), atoi(argv[4]), &error)))
        return 0;
    fprintf(stderr, "enlarge: %s\n", error->message);
    return 1;
}
