/* What the parts of the agent share. The agent runs inside the profiled program: it prints nothing,
 * keeps no descriptor, leaves errno and the heap as they were, and never waits for the collector
 * without a limit. */
#pragma once

#include <dlfcn.h>
#include <stdint.h>

#include "common/clock.h"

/* Marks a function that stands in for the C library's. */
#define EXPORTED __attribute__((visibility("default")))
/* Other models of thread-local storage may call malloc. */
#define THREAD_LOCAL thread_local __attribute__((tls_model("initial-exec")))

#define LIKELY(condition) __builtin_expect(!!(condition), true)
#define UNLIKELY(condition) __builtin_expect(!!(condition), false)
#define HOT static inline __attribute__((always_inline))

/* The function that the program would have called without the agent. */
#define NEXT(name)                                                  \
    ({                                                              \
        static typeof(&name) next_function;                         \
        if (!next_function)                                         \
            next_function = (typeof(&name))dlsym(RTLD_NEXT, #name); \
        next_function;                                              \
    })

/* Zeroed memory, to be freed by the munmap system call; or null. */
void *agent_map(size_t size);

/* Starts the jobs for which the collector made an area, unless that has been done. */
void agent_start(void);

/* Each is called once after every exec, before the executable's constructors and before a second
 * thread exists; other libraries' constructors may have run. errno is restored afterwards. */
void timer_start(void *area);
void heap_start(void *area);
void calls_start(void *area);

/* Around dlclose, by which other code may take the addresses of a library. */
void heap_before_unload(void);
void heap_after_unload(void);
