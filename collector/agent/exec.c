/* Carries the agent through exec: into a program whose environment was cleared, and not into one
 * whose loader would complain of it. All of this may run after vfork, so it uses no heap. */
#include "collector/agent/exec.h"

#include <alloca.h>
#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "collector/agent/agent.h"
#include "collector/agent/area.h"
#include "collector/agent/program.h"
#include "collector/agent/timer.h"

/* Says which items were put in behind the program's back, as a '0' or '1' for each; the next agent
 * takes those out again. */
#define ADDED_VARIABLE AREA_VARIABLE "ADDED="

/* What the agent needs in the environment: one item of a variable's list, which colons divide. */
typedef struct {
    const char *name; /* with its '=' */
    const char *item; /* null if it is not needed */
} Need;

enum { NEED_PRELOAD, NEED_ASAN, NEED_AREAS, NEED_COUNT = NEED_AREAS + AREA_COUNT };
static_assert(AREA_COUNT == 3, "each area has its variable here");

static Need needs[NEED_COUNT] = {
    {"LD_PRELOAD=", nullptr},      {"ASAN_OPTIONS=", ASAN_ALLOWS_AGENT},
    {AREA_VARIABLE "0=", nullptr}, {AREA_VARIABLE "1=", nullptr},
    {AREA_VARIABLE "2=", nullptr},
};

/* The entry of a variable, or the null at the end. */
static char **find_entry(char **environment, const char *name) {
    while (*environment && strncmp(*environment, name, strlen(name)) != 0)
        environment++;
    return environment;
}

static void remove_entry(char **entry) {
    for (; *entry; entry++)
        entry[0] = entry[1];
}

/* Changes the entry's string. */
static void remove_item(char **entry, const Need *need) {
    char *value = *entry ? *entry + strlen(need->name) : nullptr;
    char *item = value ? strstr(value, need->item) : nullptr;
    if (!item)
        return;
    const char *rest = item + strlen(need->item);
    if (item == value && !*rest) {
        remove_entry(entry);
        return;
    }
    rest += *rest != '\0';
    memmove(item, rest, strlen(rest) + 1);
}

static typeof(&execve) next_exec(bool search) {
    return search ? NEXT(execvpe) : NEXT(execve);
}

const char *exec_area_setting(unsigned kind) {
    return needs[NEED_AREAS + kind].item;
}

void exec_start(void) {
    /* Copies, since a program may write its title over its environment. */
    static char settings[AREA_COUNT][48];
    for (unsigned kind = 0; kind < AREA_COUNT; kind++) {
        Need *need = &needs[NEED_AREAS + kind];
        const char *entry = *find_entry(environ, need->name);
        if (entry)
            need->item = strncpy(settings[kind], entry + strlen(need->name), sizeof *settings - 1);
    }
    /* Now, because dlsym is not safe after vfork or in a signal handler. */
    next_exec(false);
    next_exec(true);
    Dl_info self;
    if (dladdr(needs, &self))
        needs[NEED_PRELOAD].item = self.dli_fname;

    char **entry = find_entry(environ, ADDED_VARIABLE);
    const char *added = *entry ? *entry + strlen(ADDED_VARIABLE) : "";
    remove_entry(entry);
    for (unsigned i = 0; i < NEED_COUNT && added[i]; i++)
        if (added[i] == '1' && needs[i].item)
            remove_item(find_entry(environ, needs[i].name), &needs[i]);
}

/* One of the calls that start a program, with all that it takes but the environment. */
typedef struct Call {
    int (*make)(const struct Call *call, char *const *environment);
    const char *path;
    bool search;
    char *const *arguments;
    int fd;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
} Call;

static const char *search_path(const char *name, char found[PATH_MAX]) {
    if (strchr(name, '/'))
        return name;
    for (const char *folder = getenv("PATH") ?: "/bin:/usr/bin";; folder++) {
        size_t size = strcspn(folder, ":");
        if (size + strlen(name) + 2 <= PATH_MAX) {
            stpcpy(stpcpy(mempcpy(found, folder, size), size ? "/" : ""), name);
            if (access(found, X_OK) == 0)
                return found;
        }
        folder += size;
        if (!*folder)
            return name;
    }
}

/* Not inlined, so that its buffer is gone by the time of the call. */
[[gnu::noinline]] static bool program_takes_agent(const Call *call) {
    char found[PATH_MAX];
    const char *path = call->search ? search_path(call->path, found) : call->path;
    int saved_errno = errno;
    bool takes =
        program_kind(path) == PROGRAM_DYNAMIC && access(needs[NEED_PRELOAD].item, R_OK) == 0;
    if (!call->pid || !takes)
        timer_before_exec(path, takes);
    errno = saved_errno;
    return takes;
}

static int start_program(const Call *call, char *const *given) {
    if (!needs[NEED_PRELOAD].item || !call->path)
        return call->make(call, given);
    size_t count = 0;
    while (given && given[count])
        count++;
    char **environment = alloca((count + NEED_COUNT + 2) * sizeof *environment);
    memset(environment, 0, (count + NEED_COUNT + 2) * sizeof *environment);
    for (size_t i = 0; i < count; i++)
        environment[i] = given[i];

    if (!program_takes_agent(call)) {
        char **entry = find_entry(environment, needs[NEED_PRELOAD].name);
        *entry = *entry ? strdupa(*entry) : nullptr;
        remove_item(entry, &needs[NEED_PRELOAD]);
        return call->make(call, environment);
    }
    char added[sizeof ADDED_VARIABLE + NEED_COUNT] = ADDED_VARIABLE;
    for (const Need *need = needs; need < needs + NEED_COUNT; need++) {
        char **entry = find_entry(environment, need->name);
        const char *value = *entry ? *entry + strlen(need->name) : nullptr;
        /* Another value for an area comes from a collector further in. */
        bool met =
            !need->item || (value && (need >= needs + NEED_AREAS || strstr(value, need->item)));
        added[strlen(added)] = met ? '0' : '1';
        if (met)
            continue;
        *entry = alloca(strlen(need->name) + strlen(need->item) + strlen(value ?: "") + 2);
        stpcpy(stpcpy(stpcpy(stpcpy(*entry, need->name), need->item), value ? ":" : ""),
               value ?: "");
    }
    if (strchr(added, '1'))
        *find_entry(environment, ADDED_VARIABLE) = added;
    return call->make(call, environment);
}

static int make_exec(const Call *call, char *const *environment) {
    return next_exec(call->search)(call->path, call->arguments, environment);
}

static int make_fexecve(const Call *call, char *const *environment) {
    return NEXT(fexecve)(call->fd, call->arguments, environment);
}

static int make_spawn(const Call *call, char *const *environment) {
    return (call->search ? NEXT(posix_spawnp) : NEXT(posix_spawn))(
        call->pid, call->path, call->actions, call->attributes, call->arguments, environment);
}

static int exec(const char *path, bool search, char *const *arguments, char *const *environment) {
    Call call = {.make = make_exec, .path = path, .search = search, .arguments = arguments};
    return start_program(&call, environment);
}

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[]) {
    return exec(path, false, arguments, environment);
}

EXPORTED int execv(const char *path, char *const arguments[]) {
    return exec(path, false, arguments, environ);
}

EXPORTED int execvpe(const char *name, char *const arguments[], char *const environment[]) {
    return exec(name, true, arguments, environment);
}

EXPORTED int execvp(const char *name, char *const arguments[]) {
    return exec(name, true, arguments, environ);
}

EXPORTED int fexecve(int fd, char *const arguments[], char *const environment[]) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    Call call = {.make = make_fexecve, .path = path, .arguments = arguments, .fd = fd};
    return start_program(&call, environment);
}

static int exec_list(const char *path, bool search, bool has_environment, const char *first,
                     va_list list) {
    va_list copy;
    va_copy(copy, list);
    size_t count = 0;
    for (const char *argument = first; argument; argument = va_arg(copy, char *))
        count++;
    va_end(copy);
    char **arguments = alloca((count + 1) * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(list, char *);
    return exec(path, search, arguments, has_environment ? va_arg(list, char **) : environ);
}

#define DEFINE_LIST_EXEC(name, search, has_environment)                     \
    EXPORTED int name(const char *path, const char *first, ...) {           \
        va_list list;                                                       \
        va_start(list, first);                                              \
        int result = exec_list(path, search, has_environment, first, list); \
        va_end(list);                                                       \
        return result;                                                      \
    }
DEFINE_LIST_EXEC(execl, false, false)
DEFINE_LIST_EXEC(execlp, true, false)
DEFINE_LIST_EXEC(execle, false, true)

#define DEFINE_SPAWN(name, search)                                                             \
    EXPORTED int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions, \
                      const posix_spawnattr_t *attributes, char *const arguments[],            \
                      char *const environment[]) {                                             \
        pid_t unused;                                                                          \
        Call call = {make_spawn,          path,    search,    arguments, -1,                   \
                     pid ? pid : &unused, actions, attributes};                                \
        return start_program(&call, environment);                                              \
    }
DEFINE_SPAWN(posix_spawn, false)
DEFINE_SPAWN(posix_spawnp, true)
