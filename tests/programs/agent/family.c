/* Spends 0.2 s in each of several relatives, and in libraries that take each other's place. Its
 * arguments are the libraries, built from plugin.c. */
#include <dlfcn.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/spin.h"

#define DEFINE_WORK(name)                  \
    static KEEP void *name(void *unused) { \
        SPIN(0.2);                         \
        return unused;                     \
    }
DEFINE_WORK(in_thread)
DEFINE_WORK(in_fork)
DEFINE_WORK(in_spawned)
DEFINE_WORK(in_cleared)

static KEEP void run_plugin(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    void (*work)(double) = dlsym(library, "plugin_work");
    work(0.01);
    dlclose(library);
}

int main(int argc, char **argv) {
    if (strcmp(argv[0], "spawned") == 0)
        return in_spawned(NULL) != NULL;
    if (strcmp(argv[0], "cleared") == 0)
        return in_cleared(NULL) || environ[0];
    for (int turn = 0; turn < 20 * (argc - 1); turn++)
        run_plugin(argv[1 + turn % (argc - 1)]);
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_setname_np(thread, "worker");
    pthread_join(thread, NULL);
    if (fork() == 0)
        _exit(in_fork(NULL) != NULL);
    wait(NULL);
    posix_spawn(NULL, argv[0], NULL, NULL, (char *[]){"spawned", NULL}, environ);
    wait(NULL);
    execle(argv[0], "cleared", NULL, (char *[]){NULL});
    return 1;
}
