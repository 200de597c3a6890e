/* Runs two workers side by side, each on a CPU of its own. */
#pragma once

#include <pthread.h>
#include <sched.h>

#include "tests/programs/spin.h"

#define OWN_LINE __attribute__((aligned(128)))
#define WORK_SECONDS 0.3

/* Repeats a statement, in which `turn` counts, for a set CPU time. */
#define REPEAT_FOR(seconds)                                                    \
    for (double stop = thread_seconds() + (seconds); thread_seconds() < stop;) \
        for (unsigned turn = 0; turn < 50000; turn++)
#define REPEAT REPEAT_FOR (WORK_SECONDS)

/* Binds the caller to the n-th of the CPUs that it may use. */
static inline void take_cpu(int n) {
    cpu_set_t allowed, one;
    sched_getaffinity(0, sizeof allowed, &allowed);
    CPU_ZERO(&one);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && n-- == 0)
            CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
}

typedef struct {
    void (*work)(int side);
    int side;
} Worker;

static inline void *run_worker(void *argument) {
    const Worker *worker = (const Worker *)argument;
    take_cpu(worker->side);
    worker->work(worker->side);
    return NULL;
}

/* Side 0 is thread 2, and side 1 thread 3. */
static inline void run_pair(void (*work)(int side)) {
    Worker workers[] = {{work, 0}, {work, 1}};
    pthread_t threads[2];
    for (int side = 0; side < 2; side++)
        pthread_create(&threads[side], NULL, run_worker, &workers[side]);
    for (int side = 0; side < 2; side++)
        pthread_join(threads[side], NULL);
}
