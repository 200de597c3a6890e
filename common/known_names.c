#include "common/known_names.h"

#include <fnmatch.h>
#include <string.h>

bool name_matches_pattern(const char *name, const char *pattern) {
    if (*pattern == '*')
        return memmem(name, strlen(name), pattern + 1, strlen(pattern) - 2);
    while (*pattern && *pattern != '*' && *pattern == *name)
        pattern++, name++;
    return *pattern == '*' || *pattern == *name;
}

bool name_matches(const char *name, const char *const *patterns) {
    for (; *patterns; patterns++)
        if (name_matches_pattern(name, *patterns))
            return true;
    return false;
}

const char *module_file_name(const Experiment *experiment, const Module *module) {
    return path_last_part(experiment_text(experiment, module->path));
}

bool is_openmp_library(const char *file_name) {
    static const char *const patterns[] = {"libgomp*", "libomp.*",  "libomp-*",
                                           "libomp5*", "libiomp5*", nullptr};
    return name_matches(file_name, patterns);
}

bool is_mpi_library(const char *file_name) {
    static const char *const patterns[] = {
        "libmpi.*",     "libmpi_*",       "libmpich*", "libmpifort*", "libmpicxx*", "libopen-pal*",
        "libopen-rte*", "libmca_common*", "mca_*",     "libpmix*",    nullptr};
    return name_matches(file_name, patterns);
}

bool is_openmp_function(const char *name) {
    static const char *const patterns[] = {"GOMP_*", "gomp_*", "__kmp*", "kmp_flag*", nullptr};
    return name_matches(name, patterns);
}

bool is_mpi_function(const char *name) {
    static const char *const patterns[] = {"MPI_*", "PMPI_*", "MPIX_*", "MPI::*", nullptr};
    return name_matches(name, patterns);
}

bool is_runtime_library(const char *file_name) {
    static const char *const patterns[] = {
        "ld-*",         "libc.*",      "libc-2*",       "libm.*",       "libm-2*",
        "libmvec*",     "libpthread*", "libdl*",        "librt.*",      "librt-2*",
        "libgcc_s*",    "libatomic*",  "libstdc++*",    "libc++*",      "libgfortran*",
        "libquadmath*", "libtbb*",     "libptu-agent*", "libjemalloc*", "libtcmalloc*",
        "libmimalloc*", "libasan*",    "libtsan*",      "libifcore*",   nullptr};
    return name_matches(file_name, patterns) || is_openmp_library(file_name) ||
           is_mpi_library(file_name);
}

bool is_anonymous_memory(const char *path) {
    static const char *const patterns[] = {"//anon*",         "[anon*", "[heap]", "/dev/zero*",
                                           "/anon_hugepage*", "/SYSV*", nullptr};
    return !*path || name_matches(path, patterns);
}

bool is_installed_path(const char *path) {
    static const char *const patterns[] = {"/usr/lib*",      "/lib/*",      "/lib64/*", "/lib32/*",
                                           "/usr/bin/*",     "/usr/sbin/*", "/bin/*",   "/sbin/*",
                                           "/usr/include/*", nullptr};
    return name_matches(path, patterns);
}

bool typed_name_matches(const char *typed, const char *name) {
    return !strcmp(typed, name) || !fnmatch(typed, name, 0);
}

bool typed_module_matches(const char *typed, const char *path, const char *stem_ends) {
    g_autofree char *stem = g_strdup(path_last_part(path));
    bool found = typed_name_matches(typed, strchr(typed, '/') ? path : stem);
    for (size_t end = strlen(stem); !found && end--;)
        if (strchr(stem_ends, stem[end])) {
            stem[end] = '\0';
            found = typed_name_matches(typed, stem);
        }
    return found;
}

const char *path_last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
