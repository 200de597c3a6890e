#include "collector/binary/source_files.h"

#include "collector/code/loop_statements.h"

enum { LARGEST_SOURCE_BYTES = 64 << 20 };

static void add_source_file(Binaries *binaries, Id path, Id module) {
    Experiment *experiment = binaries_experiment(binaries);
    const char *name = experiment_text(experiment, path);
    const Binary *binary = binaries_get(binaries, module);
    struct stat status;
    g_autofree char *text = nullptr;
    size_t size;
    if (!binary || *name != '/' || stat(name, &status) || !S_ISREG(status.st_mode) ||
        !status.st_size || status.st_size > LARGEST_SOURCE_BYTES ||
        !g_file_get_contents(name, &text, &size, nullptr))
        return;
    g_autofree char *sha256 = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (uint8_t *)text, size);
    bool newer = file_modified_ns(&status) > file_modified_ns(&binary_image(binary)->status);
    experiment_add_source_file(
        experiment, (SourceFile){path, experiment_add_string(experiment, sha256), newer});
    if (!newer)
        loop_statements_add(experiment, path, text, size);
}

void add_source_files(Binaries *binaries) {
    const Experiment *experiment = binaries_experiment(binaries);
    Id string_count = experiment->strings.count;
    g_autofree Id *modules = g_new0(Id, string_count); /* that each path is a source of */
    FOR_EACH_RECORD (site, experiment->sites) {
        const Function *function = &experiment->functions.at[site->function];
        modules[site->file] = modules[function->file] = function->module;
    }
    for (Id path = 1; path < string_count; path++)
        if (modules[path])
            add_source_file(binaries, path, modules[path]);
}
