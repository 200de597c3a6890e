/* Starts the profiled command, held back before exec until everything is ready to follow it. */
#pragma once

#include <glib.h>
#include <sys/wait.h>

#include "collector/options.h"

typedef struct {
    char *path;         /* the executable, found as a shell would */
    char **environment; /* the program's; may be changed with g_environ_setenv() before the fork */
    const CollectOptions *options;
    pid_t pid;
    int gate_fd; /* a socket to the waiting child */
} Launch;

/* Fails with PTU_ERROR_NOT_FOUND or PTU_ERROR_NOT_EXECUTABLE. */
Launch *launch_new(const CollectOptions *options, GError **error);
/* Forks the child. It has the signal mask, dispositions and limits of this moment. */
bool launch_fork(Launch *launch, GError **error);
/* Lets the child go, and waits until its exec has succeeded or failed. */
bool launch_release(Launch *launch, GError **error);
/* A child that was never released ends without running the command. */
void launch_free(Launch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launch, launch_free)

/* As a shell reports a status from wait(). */
static inline int exit_status_of(int wait_status) {
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
