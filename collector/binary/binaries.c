#include "collector/binary/binaries.h"

#include <inttypes.h>
#include <string.h>

#include "collector/binary/text_symbols.h"
#include "common/clock.h"
#include "common/known_names.h"

#define DELETED " (deleted)"

enum { COPY_BUDGET_BYTES = 128 << 20 };

struct Binaries {
    Experiment *experiment;
    GHashTable *by_module;   /* to a Binary, or to null if it was sought in vain */
    GHashTable *by_identity; /* of a file, as text, to its module */
    size_t copy_budget;
};

/* The file behind a mapping, as far as the kernel told. */
typedef struct {
    const char *path;
    const char *build_id; /* "" if it is not known */
    uint64_t inode;
    uint64_t mapped_unix_ns;
} MappedFile;

Binaries *binaries_new(Experiment *experiment) {
    Binaries *binaries = g_new0(Binaries, 1);
    binaries->experiment = experiment;
    binaries->by_module =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)binary_free);
    binaries->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    binaries->copy_budget = COPY_BUDGET_BYTES;
    return binaries;
}

void binaries_free(Binaries *binaries) {
    if (!binaries)
        return;
    g_hash_table_unref(binaries->by_module);
    g_hash_table_unref(binaries->by_identity);
    g_free(binaries);
}

Experiment *binaries_experiment(const Binaries *binaries) {
    return binaries->experiment;
}

static Binary *opened(const Binaries *binaries, Id module) {
    return g_hash_table_lookup(binaries->by_module, GUINT_TO_POINTER(module));
}

static Module module_named(Binaries *binaries, ModuleType type, const char *path,
                           const char *build_id) {
    return (Module){.path = experiment_add_string(binaries->experiment, path),
                    .build_id = experiment_add_string(binaries->experiment, build_id),
                    .type = type};
}

/* These two spare each of a thousand processes the opening of its files. They take `key`. */
static Id recall(const Binaries *binaries, char *key) {
    Id module = GPOINTER_TO_UINT(g_hash_table_lookup(binaries->by_identity, key));
    g_free(key);
    return module;
}

static void remember(Binaries *binaries, char *key, Id module) {
    g_hash_table_insert(binaries->by_identity, key, GUINT_TO_POINTER(module));
}

static char *key_by_build_id(const MappedFile *file) {
    return g_strconcat(file->build_id, file->path, nullptr);
}

static char *key_by_status(const MappedFile *file, const struct stat *status) {
    return g_strdup_printf("%ju:%ju:%jd:%" PRIu64 ":%s%s", (uintmax_t)status->st_dev,
                           (uintmax_t)status->st_ino, (intmax_t)status->st_size,
                           file_modified_ns(status), file->build_id, file->path);
}

/* Takes `image`. */
static Id add_opened(Binaries *binaries, Module module, Image *image) {
    Binary *binary = binary_new(image);
    module.program = binary_is_program(binary);
    Id id = experiment_add_module(binaries->experiment, module);
    if (opened(binaries, id)) {
        binary_free(binary);
        return id;
    }
    binaries->copy_budget -= image->copied ? MIN(image->size, binaries->copy_budget) : 0;
    g_hash_table_insert(binaries->by_module, GUINT_TO_POINTER(id), binary);
    return id;
}

/* A time in the future is another machine's clock, on a network file system. */
static bool happened_since(const struct timespec *time, uint64_t unix_ns) {
    uint64_t time_ns = timespec_ns(*time);
    return time_ns > unix_ns && time_ns <= g_get_real_time() * MICROSECOND_NS;
}

/* Some layered file systems give a mapping another inode than they give the file. That is
 * forgiven `in_own_root` of the process, if nothing has been put at the path since. */
static bool is_unchanged(const MappedFile *file, const struct stat *status, bool in_own_root) {
    if (happened_since(&status->st_mtim, file->mapped_unix_ns))
        return false;
    return status->st_ino == file->inode ||
           (in_own_root && !happened_since(&status->st_ctim, file->mapped_unix_ns));
}

/* The module of `file` if it is to be found at `path`, else 0. */
static Id try_path(Binaries *binaries, const MappedFile *file, const char *path, bool in_own_root) {
    struct stat status, at_home;
    if (stat(path, &status) || (!*file->build_id && !is_unchanged(file, &status, in_own_root)))
        return 0;
    Id id = recall(binaries, key_by_status(file, &status));
    if (id)
        return id;
    /* A path under /proc ends with its process, and debug files are sought beside it later. */
    if (!stat(file->path, &at_home) && at_home.st_ino == status.st_ino &&
        at_home.st_dev == status.st_dev)
        path = file->path;
    g_autoptr(Image) image = image_open(path, binaries->copy_budget);
    if (!image || (*file->build_id && !g_str_equal(image->build_id, file->build_id)))
        return 0;
    Module module = module_named(binaries, MODULE_FILE, file->path, image->build_id);
    if (!module.build_id) {
        module.size = image->size;
        module.modified_ns = file_modified_ns(&image->status);
    }
    id = add_opened(binaries, module, g_steal_pointer(&image));
    remember(binaries, *file->build_id ? key_by_build_id(file) : key_by_status(file, &status), id);
    return id;
}

static Id try_process(Binaries *binaries, const MappedFile *file, pid_t pid, const RawMap *map) {
    g_autofree char *in_root = g_strdup_printf("/proc/%d/root%s", pid, file->path);
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *mapped = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
                                              map->start, map->start + map->size);
    return try_path(binaries, file, in_root, !g_str_has_suffix(map->path, DELETED))
               ?: try_path(binaries, file, program, false)
                      ?: try_path(binaries, file, mapped, false);
}

static Id resolve_file(Binaries *binaries, const MappedFile *file, pid_t pid, bool live,
                       const RawMap *map) {
    Id id = recall(binaries, key_by_build_id(file));
    if (!id && live)
        id = try_process(binaries, file, pid, map);
    return id ?: try_path(binaries, file, file->path, false);
}

/* A 32-bit process has a vDSO of its own. */
static Id resolve_vdso(Binaries *binaries, const MappedFile *file, bool live, const RawMap *map) {
    g_autoptr(Image) image = map->start > UINT32_MAX ? image_open_vdso() : nullptr;
    if (!image || (!live && !g_str_equal(image->build_id, file->build_id)))
        return 0;
    Module module = module_named(binaries, MODULE_VDSO, file->path, image->build_id);
    return add_opened(binaries, module, g_steal_pointer(&image));
}

/* The kernel moves at every boot, so a boot's id stands for its build-id. perf gives the address of
 * its first code as the offset. */
static Id resolve_kernel(Binaries *binaries, bool live, const RawMap *map) {
    bool running = live || kernel_is_running(map->build_id, map->build_id_size, map->offset);
    g_autofree char *boot_id = running ? kernel_boot_id() : nullptr;
    const char *path = live || *map->path != '/' ? "[kernel]" : map->path;
    return experiment_add_module(binaries->experiment,
                                 module_named(binaries, MODULE_KERNEL, path, boot_id));
}

static bool is_anonymous(const char *path) {
    return is_anonymous_memory(path) || g_str_has_prefix(path, "/memfd:") ||
           (*path != '/' && !g_str_equal(path, "[vdso]"));
}

static void resolve_unread(Binaries *binaries, const MappedFile *file, pid_t pid, const RawMap *map,
                           Mapping *mapping) {
    Module module = module_named(binaries, MODULE_UNREAD, file->path, file->build_id);
    mapping->bias = map->start - map->offset;
    if (is_anonymous(file->path)) {
        module = module_named(binaries, MODULE_ANONYMOUS, "[generated]", nullptr);
        module.pid = pid;
        mapping->bias = 0;
    }
    mapping->module = experiment_add_module(binaries->experiment, module);
    mapping->binary = nullptr;
}

void binaries_resolve(Binaries *binaries, pid_t pid, bool live, const RawMap *map,
                      Mapping *mapping) {
    if (map->in_kernel) {
        mapping->module = resolve_kernel(binaries, live, map);
        mapping->binary = nullptr;
        mapping->bias = 0;
        return;
    }
    const Experiment *experiment = binaries->experiment;
    size_t ending = g_str_has_suffix(map->path, DELETED) ? strlen(DELETED) : 0;
    g_autofree char *path = g_strndup(map->path, strlen(map->path) - ending);
    g_autofree char *build_id = build_id_text(map->build_id, map->build_id_size);
    MappedFile file = {path, build_id, map->inode,
                       experiment->runs.at[experiment->runs.count - 1].start_unix_ns +
                           mapping->time_ns};
    mapping->module = g_str_equal(path, "[vdso]") ? resolve_vdso(binaries, &file, live, map)
                      : *path == '/' && path[1] != '/'
                          ? resolve_file(binaries, &file, pid, live, map)
                          : 0;
    mapping->binary = opened(binaries, mapping->module);
    uint64_t base = 0;
    AddressRange offsets = {map->offset, map->offset + map->size};
    if (mapping->binary && binary_file_base(mapping->binary, offsets, &base))
        mapping->bias = map->start - map->offset - base;
    else
        resolve_unread(binaries, &file, pid, map, mapping);
}

static Binary *reopen(const Experiment *experiment, const Module *module) {
    g_autoptr(Image) image = module->type == MODULE_VDSO ? image_open_vdso()
                             : module->type == MODULE_FILE
                                 ? image_open(experiment_text(experiment, module->path), 0)
                                 : nullptr;
    if (!image || !g_str_equal(image->build_id, experiment_text(experiment, module->build_id)))
        return nullptr;
    bool same = module->build_id || (image->size == module->size &&
                                     file_modified_ns(&image->status) == module->modified_ns);
    return same ? binary_new(g_steal_pointer(&image)) : nullptr;
}

Binary *binaries_get(Binaries *binaries, Id module) {
    if (module && !g_hash_table_contains(binaries->by_module, GUINT_TO_POINTER(module)))
        g_hash_table_insert(
            binaries->by_module, GUINT_TO_POINTER(module),
            reopen(binaries->experiment, &binaries->experiment->modules.at[module]));
    return opened(binaries, module);
}
