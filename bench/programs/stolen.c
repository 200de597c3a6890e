/* Prints the percentage of time that was taken from two busy threads with 25 KB stacks.
 *
 * Each thread reads the clock in a tight loop and adds up the gaps, so the result holds every
 * interrupt and all of a collector's work on these CPUs, and does not depend on their speed.
 *
 *     stolen SECONDS [share]      with `share`, the threads also write to one cacheline */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { THREADS = 2, FRAMES = 50, FRAME_BYTES = 480, GAP_NS = 2000, WRITES = 16 };

static _Alignas(128) volatile long counters[THREADS * 16];
static uint64_t run_ns;

typedef struct {
    volatile long *counter;
    uint64_t stolen_ns;
} Worker;

static uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static uint64_t measure(volatile long *counter) {
    uint64_t stolen_ns = 0;
    for (uint64_t last = now_ns(), end = last + run_ns, now; last < end; last = now) {
        for (int i = 0; i < WRITES; i++)
            ++*counter;
        now = now_ns();
        stolen_ns += now - last > GAP_NS ? now - last : 0;
    }
    return stolen_ns;
}

__attribute__((noinline)) static void descend(Worker *worker, int frames) {
    char frame[FRAME_BYTES];
    memset(frame, frames, sizeof frame);
    if (frames)
        descend(worker, frames - 1);
    else
        worker->stolen_ns = measure(worker->counter);
    __asm__ volatile("" : : "r"(frame) : "memory");
}

static void *work(void *worker) {
    descend(worker, FRAMES);
    return NULL;
}

int main(int argc, char **argv) {
    run_ns = (uint64_t)((argc > 1 ? atof(argv[1]) : 2) * 1e9);
    Worker workers[THREADS] = {{&counters[0], 0}, {&counters[argc > 2 ? 1 : 16], 0}};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, &workers[i]);
    double stolen_ns = 0;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        stolen_ns += (double)workers[i].stolen_ns;
    }
    printf("%.3f\n", 100 * stolen_ns / THREADS / (double)run_ns);
}
