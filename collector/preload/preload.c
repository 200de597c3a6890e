#include "collector/preload/preload.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "collector/agent/program.h"
#include "common/error.h"
#include "common/known_names.h"

const char *preload_obstacle(const Launch *launch) {
    if (!launch)
        return "was already running";
    g_autofree char *folder = g_canonicalize_filename(launch->options->folder ?: ".", nullptr);
    g_autofree char *path = g_canonicalize_filename(launch->path, folder);
    static const char *const obstacles[] = {
        [PROGRAM_DYNAMIC] = nullptr,
        [PROGRAM_STATIC] = "is statically linked",
        [PROGRAM_FOREIGN] = "is built for another architecture or C library",
        [PROGRAM_PRIVILEGED] = "is setuid or setgid",
    };
    return obstacles[program_kind(path)];
}

char *preload_library_path(GError **error) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return nullptr;
    g_autofree char *folder = g_path_get_dirname(self);
    const char *places[] = {AGENT_LIBRARY, "../lib/ptu/" AGENT_LIBRARY};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_canonicalize_filename(places[i], folder);
        if (access(path, R_OK) == 0)
            return g_steal_pointer(&path);
    }
    (void)failure(error, AGENT_LIBRARY " is neither in %s nor in ../lib/ptu: install ptu again",
                  folder);
    return nullptr;
}

/* LD_PRELOAD has no quoting, so an awkward path is reached through a link. The link stays, for
 * processes that outlive the collector, and serves later runs; only the user's own is trusted. */
static char *preloadable_path(const char *library, GError **error) {
    if (!strpbrk(library, " :$"))
        return g_strdup(library);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, library, -1);
    g_autofree char *link = g_strdup_printf("/tmp/%u-%.16s-" AGENT_LIBRARY, geteuid(), hash);
    struct stat status;
    if (symlink(library, link) == 0 ||
        (errno == EEXIST && lstat(link, &status) == 0 && status.st_uid == geteuid()))
        return g_steal_pointer(&link);
    (void)failure(error, "cannot link %s to %s: %s; move ptu to a path without spaces or colons",
                  link, library, g_strerror(errno));
    return nullptr;
}

static void prepend(Launch *launch, const char *variable, const char *item) {
    const char *old = g_environ_getenv(launch->environment, variable);
    if (old && g_str_has_prefix(old, item))
        return;
    g_autofree char *value = g_strjoin(":", item, old, nullptr);
    launch->environment = g_environ_setenv(launch->environment, variable, value, true);
}

static bool add_library(Launch *launch, GError **error) {
    g_autofree char *library = preload_library_path(error);
    g_autofree char *path = library ? preloadable_path(library, error) : nullptr;
    if (!path)
        return false;
    /* First, so that it stands in front of a preloaded allocator and can pass calls on to it. */
    prepend(launch, "LD_PRELOAD", path);
    prepend(launch, "ASAN_OPTIONS", ASAN_ALLOWS_AGENT);
    return true;
}

void *preload_share(Launch *launch, AreaKind kind, size_t size, GError **error) {
    if (!add_library(launch, error))
        return nullptr;
    size += sizeof(AreaHeader);
    int segment = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    AreaHeader *header = segment < 0 ? MAP_FAILED : shmat(segment, nullptr, 0);
    int cause = errno;
    if (segment >= 0)
        shmctl(segment, IPC_RMID, nullptr);
    if (header == MAP_FAILED) {
        (void)failure(error, "cannot share %zu MB with the program: %s; see `ipcs -l`", size >> 20,
                      g_strerror(cause));
        return nullptr;
    }
    header->token = (uint64_t)g_random_int() << 32 | g_random_int();
    header->size = size;
    g_autofree char *variable = g_strdup_printf(AREA_VARIABLE "%d", kind);
    g_autofree char *value = g_strdup_printf("%d:%" PRIu64, segment, header->token);
    launch->environment = g_environ_setenv(launch->environment, variable, value, true);
    return header + 1;
}

void preload_unshare(void *area) {
    if (area)
        shmdt((AreaHeader *)area - 1);
}
