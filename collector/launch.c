#include "collector/launch.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/error.h"

static bool cannot_run(const char *name, int cause, GError **error) {
    return failure_as(error, cause == ENOENT ? PTU_ERROR_NOT_FOUND : PTU_ERROR_NOT_EXECUTABLE,
                      "cannot run %s: %s", name, g_strerror(cause));
}

/* 0 if the file can be executed, else an errno. */
static int check_executable(const char *path) {
    struct stat status;
    if (stat(path, &status))
        return errno == ENOTDIR ? ENOENT : errno;
    return S_ISDIR(status.st_mode) ? EISDIR : access(path, X_OK) ? errno : 0;
}

static char *in_folder(const Launch *launch, const char *path) {
    const char *folder = launch->options->folder;
    if (!folder || g_path_is_absolute(path))
        return g_strdup(path);
    g_autofree char *absolute = g_canonicalize_filename(folder, nullptr);
    return g_build_filename(absolute, path, nullptr);
}

/* Searches the program's own PATH, from the program's own folder. */
static bool find_program(Launch *launch, GError **error) {
    const char *name = launch->options->command[0];
    if (strchr(name, '/')) {
        launch->path = in_folder(launch, name);
        int cause = check_executable(launch->path);
        return !cause || cannot_run(name, cause, error);
    }
    g_auto(GStrv) folders =
        g_strsplit(g_environ_getenv(launch->environment, "PATH") ?: "/bin:/usr/bin", ":", 0);
    bool denied = false;
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *joined = g_build_filename(**folder ? *folder : ".", name, nullptr);
        g_autofree char *candidate = in_folder(launch, joined);
        if (!check_executable(candidate)) {
            launch->path = g_steal_pointer(&candidate);
            return true;
        }
        denied |= g_file_test(candidate, G_FILE_TEST_IS_REGULAR);
    }
    if (denied)
        return cannot_run(name, EACCES, error);
    g_autofree char *here = in_folder(launch, name);
    bool is_here = !check_executable(here);
    return failure_as(error, PTU_ERROR_NOT_FOUND, "%s: command not found%s%s", name,
                      is_here ? "; for the one in this folder, write ./" : "", is_here ? name : "");
}

Launch *launch_new(const CollectOptions *options, GError **error) {
    g_autoptr(Launch) launch = g_new(Launch, 1);
    *launch = (Launch){.environment = g_get_environ(), .options = options, .gate_fd = -1};
    for (char **setting = options->environment; setting && *setting; setting++) {
        g_auto(GStrv) pair = g_strsplit(*setting, "=", 2);
        launch->environment = g_environ_setenv(launch->environment, pair[0], pair[1], true);
    }
    if (options->folder && !g_file_test(options->folder, G_FILE_TEST_IS_DIR))
        return null_failure(error, "cannot run in %s: there is no such folder", options->folder);
    return find_program(launch, error) ? g_steal_pointer(&launch) : nullptr;
}

static G_NORETURN void run_child(const Launch *launch, int gate_fd) {
    char go;
    if (TEMP_FAILURE_RETRY(read(gate_fd, &go, 1)) == 1) {
        if (!launch->options->folder || !chdir(launch->options->folder))
            execvpe(launch->path, launch->options->command, launch->environment);
        int cause = errno;
        send(gate_fd, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(PTU_ERROR_NOT_FOUND);
}

bool launch_fork(Launch *launch, GError **error) {
    int gate[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate))
        return failure(error, "cannot start the program: %s", g_strerror(errno));
    launch->gate_fd = gate[0];
    launch->pid = fork();
    if (!launch->pid) {
        close(gate[0]);
        run_child(launch, gate[1]);
    }
    int cause = errno;
    close(gate[1]);
    return launch->pid > 0 || failure(error, "cannot start the program: %s", g_strerror(cause));
}

bool launch_release(Launch *launch, GError **error) {
    int cause = 0;
    send(launch->gate_fd, "", 1, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(read(launch->gate_fd, &cause, sizeof cause)) == sizeof cause)
        return cannot_run(launch->options->command[0], cause, error);
    close(launch->gate_fd);
    launch->gate_fd = -1;
    return true;
}

void launch_free(Launch *launch) {
    if (!launch)
        return;
    if (launch->gate_fd >= 0) {
        shutdown(launch->gate_fd, SHUT_RDWR);
        close(launch->gate_fd);
        if (launch->pid > 0)
            waitpid(launch->pid, nullptr, 0);
    }
    g_free(launch->path);
    g_strfreev(launch->environment);
    g_free(launch);
}
