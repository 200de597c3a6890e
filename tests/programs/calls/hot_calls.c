/* hot_calls THREADS CALLS: each thread calls one tiny function that often. Prints the CPU time of a
 * call in nanoseconds. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/programs/spin.h"

enum { MOST_THREADS = 64 };

static long calls;

KEEP static long tiny(long value) {
    return value * 3 + 1;
}

KEEP static void *caller(void *seconds) {
    unsigned long sum = 0;
    for (long turn = 0; turn < calls; turn++)
        sum += tiny(turn);
    *(double *)seconds = thread_seconds();
    return (void *)sum;
}

int main(int argc, char **argv) {
    long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS)
        return 2;
    calls = strtol(argv[2], NULL, 10);
    pthread_t threads[MOST_THREADS];
    double seconds[MOST_THREADS], total = 0;
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, caller, &seconds[i]);
    for (long i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        total += seconds[i];
    }
    printf("%.2f\n", total * 1e9 / (double)(count * calls));
    return 0;
}
