#include "ui/open.h"

#include "collector/binary/binaries.h"
#include "common/error.h"
#include "common/experiment/file.h"
#include "common/progress.h"
#include "ui/experiment_files.h"

typedef struct {
    Experiment *merged; /* null until a file has been read */
    uint64_t start_unix_ns, end_ns;
    GHashTable *opened; /* canonical paths */
} Opener;

/* Does what a collector that was killed could not. */
static void finish(Experiment *experiment) {
    g_autofree uint64_t *stack_samples = g_new0(uint64_t, experiment->stacks.count);
    FOR_EACH_RECORD (sample, experiment->samples)
        stack_samples[sample->stack]++;
    g_autoptr(Binaries) binaries = binaries_new(experiment);
    binaries_name_all(binaries, stack_samples);
    experiment->runs.at[1].named = false; /* for reports to say so */
}

/* Before a merge, since each rank has its own share of the counters. */
static void scale_multiplexed(Experiment *experiment) {
    FOR_EACH_RECORD (sample, experiment->samples) {
        uint32_t running_ppm = experiment->events.at[sample->event].running_ppm;
        if (running_ppm)
            sample->weight = sample->weight * 1000000 / running_ppm;
    }
}

static bool add_file(Opener *opener, const char *path, uint64_t offset_ns, GError **error) {
    g_autoptr(Experiment) experiment = experiment_read(path, error);
    if (!experiment)
        return false;
    if (!experiment->runs.at[1].named)
        finish(experiment);
    scale_multiplexed(experiment);
    Run *run = &experiment->runs.at[1];
    if (!opener->merged)
        opener->start_unix_ns = run->start_unix_ns - offset_ns;
    run->start_unix_ns = opener->start_unix_ns + offset_ns;
    opener->end_ns = MAX(opener->end_ns, offset_ns + run->wall_ns);
    g_hash_table_add(opener->opened, g_canonicalize_filename(path, nullptr));

    if (!opener->merged && !offset_ns) {
        opener->merged = g_steal_pointer(&experiment);
        return true;
    }
    if (!opener->merged)
        opener->merged = experiment_new();
    experiment_merge(opener->merged, experiment, offset_ns);
    return true;
}

static bool add_experiment(Opener *opener, const char *name, GError **error) {
    g_autofree char *canonical = g_canonicalize_filename(name, nullptr);
    if (g_hash_table_contains(opener->opened, canonical))
        return true;
    g_autoptr(GPtrArray) unreadable = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) files = experiment_files(name, unreadable, error);
    if (!files)
        return false;

    const ExperimentFile *all = (const ExperimentFile *)files->data;
    uint64_t first_start_ns = UINT64_MAX, base_ns = opener->end_ns;
    for (unsigned i = 0; i < files->len; i++)
        first_start_ns = MIN(first_start_ns, all[i].run.start_unix_ns);
    g_auto(Progress) progress = {};
    for (unsigned i = 0; i < files->len; i++) {
        g_autofree char *path = g_canonicalize_filename(all[i].path, nullptr);
        uint64_t offset_ns = base_ns + all[i].run.start_unix_ns - first_start_ns;
        if (!g_hash_table_contains(opener->opened, path) &&
            !add_file(opener, all[i].path, offset_ns, error))
            return false;
        progress_update(&progress, "reading ranks", i + 1, files->len);
    }
    for (unsigned i = 0; i < unreadable->len; i++)
        experiment_note(opener->merged, "%s cannot be read, and is left out.",
                        (const char *)g_ptr_array_index(unreadable, i));
    return true;
}

Profile *open_profile(char *const *names, GError **error) {
    g_auto(GStrv) newest = nullptr;
    if (!names || !*names)
        names = newest = newest_experiments(1, error);
    if (!names)
        return nullptr;
    g_autoptr(GHashTable) opened = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    Opener opener = {.opened = opened};
    for (; *names; names++)
        if (!add_experiment(&opener, *names, error)) {
            experiment_free(opener.merged);
            return nullptr;
        }
    return profile_new(opener.merged)
               ?: null_failure(
                      error,
                      "the experiment's call tree has more than the %d frames that ptu can hold",
                      PROFILE_FRAME_LIMIT);
}
