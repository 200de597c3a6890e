/* For each kind of finding, a function with that flaw, and a healthy twin.
 *
 *     flaws CASE [healthy]
 *
 * The line that a finding must point at ends in a comment with the case's name. */
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tests/programs/spin.h"

#define SECONDS 0.6
#define REPEAT for (double end = thread_seconds() + SECONDS; thread_seconds() < end;)
#define TURNS for (int turn = 0; turn < 100000; turn++)
#define USE(value) __asm__ volatile("" : : "g"(value) : "memory")

static int healthy;

KEEP static void false_sharing(void) {
    static _Alignas(128) volatile long counts[32];
#pragma omp parallel num_threads(2)
    {
        int me = omp_get_thread_num() * (healthy ? 16 : 1);
        REPEAT TURNS counts[me]++; /* false_sharing */
    }
}

KEEP static void true_sharing(void) {
    static _Alignas(128) atomic_long totals[32];
#pragma omp parallel num_threads(2)
    {
        int me = healthy ? omp_get_thread_num() * 16 : 0;
        REPEAT TURNS totals[me]++; /* true_sharing */
    }
}

KEEP static void imbalance(void) {
    for (int step = 0; step < 10; step++) {
#pragma omp parallel num_threads(2) /* imbalance */
        SPIN(healthy || omp_get_thread_num() ? SECONDS / 10 : SECONDS / 40);
    }
}

KEEP static void *share_of_work(void *large) { /* thread_imbalance */
    SPIN(healthy || large ? SECONDS : SECONDS / 4);
    return NULL;
}

KEEP static void thread_imbalance(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, share_of_work, i ? threads : NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

KEEP static void barrier_overhead(void) {
    static int going = 1;
    int size = healthy ? 20000000 : 16;
#pragma omp parallel num_threads(2)
    while (going) {
        for (int step = 0; step < (healthy ? 1 : 1000); step++) {
#pragma omp for schedule(static) /* barrier_overhead */
            for (int i = 0; i < size; i++)
                USE(i);
        }
#pragma omp single
        going = thread_seconds() < SECONDS;
    }
}

KEEP static void prepare(void) {
    SPIN(healthy ? 0 : SECONDS / 2); /* serial */
}

KEEP static void serial(void) {
    prepare();
#pragma omp parallel num_threads(2)
    SPIN(healthy ? SECONDS : SECONDS / 2);
}

KEEP static void lock_contention(void) {
    static pthread_mutex_t locks[2][4];
#pragma omp parallel num_threads(2)
    for (int step = 0; step < 40; step++) {
        pthread_mutex_t *lock = locks[healthy ? omp_get_thread_num() : 0];
        pthread_mutex_lock(lock); /* lock_contention */
        SPIN(SECONDS / 80);
        pthread_mutex_unlock(lock);
        SPIN(SECONDS / 800);
    }
}

KEEP static void oversubscription(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
#pragma omp parallel num_threads(healthy ? 1 : 4)
    SPIN(healthy ? SECONDS : SECONDS / 3); /* oversubscription */
}

KEEP static void migration(void) {
    cpu_set_t all, others;
    sched_getaffinity(0, sizeof all, &all);
    REPEAT {
        others = all;
        CPU_CLR(sched_getcpu(), &others);
        sched_setaffinity(0, sizeof all, healthy ? &all : &others);
        SPIN(0.00005); /* migration */
    }
}

enum { SIDE = 1024 };
long table[SIDE][SIDE];

KEEP static void stride(void) {
    long sum = 0;
    REPEAT {
        for (int i = 0; i < SIDE && healthy; i++)
            for (int j = 0; j < SIDE; j++)
                sum += table[i][j];
        for (int j = 0; j < SIDE && !healthy; j++)
            for (int i = 0; i < SIDE; i++) /* stride */
                sum += table[i][j];
        USE(sum);
    }
}

float numbers[SIDE];

KEEP static void scalar_loop(void) {
    REPEAT for (int step = 0; step < 1000; step++) {
        float sum = 0;
        if (healthy) {
#pragma omp simd reduction(+ : sum)
            for (int i = 0; i < SIDE; i++)
                sum += numbers[i] * numbers[i];
        } else {
            for (int i = 0; i < SIDE; i++) /* scalar_loop */
                sum += ((volatile float *)numbers)[i];
        }
        USE(sum);
    }
}

enum { ELEMENTS = 1 << 19 };
struct {
    volatile long charge;
    char label[40];
} ions[ELEMENTS];
struct {
    volatile long charge, mass;
} dense_ions[ELEMENTS];

KEEP static void sparse_struct(void) {
    REPEAT {
        for (int i = 0; i < ELEMENTS && healthy; i++)
            dense_ions[i].charge += dense_ions[i].mass;
        for (int i = 0; i < ELEMENTS && !healthy; i++)
            ions[i].charge++; /* sparse_struct */
    }
}

KEEP static void allocation(void) {
    REPEAT TURNS {
        char reused[64];
        void *block = healthy ? reused : malloc(2000); /* allocation */
        USE(block);
        if (!healthy)
            free(block);
    }
}

KEEP static void first_touch(void) {
    enum { HALF = 4 << 20 };
    volatile long *field = malloc(sizeof(long) * 2 * HALF);
    for (int i = 0; i < 2 * HALF && !healthy; i++)
        field[i] = 0; /* first_touch */
#pragma omp parallel num_threads(2)
    {
        volatile long *part = field + (long)omp_get_thread_num() * HALF;
        REPEAT for (int i = 0; i < HALF; i += 4) part[i] = part[i + 1] + 1;
    }
}

#define CASE(name) {#name, name}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        CASE(false_sharing),    CASE(true_sharing), CASE(imbalance),       CASE(thread_imbalance),
        CASE(barrier_overhead), CASE(serial),       CASE(lock_contention), CASE(oversubscription),
        CASE(migration),        CASE(stride),       CASE(scalar_loop),     CASE(sparse_struct),
        CASE(allocation),       CASE(first_touch),
    };
    healthy = argc > 2;
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (!strcmp(argv[1], cases[i].name))
            return cases[i].run(), 0;
    return 2;
}
