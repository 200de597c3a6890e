/* Four threads pass a turn around under one mutex, so that nearly every step is a context switch.
 * Prints the seconds that a fixed number of turns took. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum { THREADS = 4, TURNS = 200000, WORK = 4000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ready[THREADS];
static long turn;

static void *play(void *own) {
    long me = (pthread_cond_t *)own - ready;
    for (long next = me; next < TURNS; next += THREADS) {
        pthread_mutex_lock(&lock);
        while (turn != next)
            pthread_cond_wait(own, &lock);
        turn++;
        pthread_mutex_unlock(&lock);
        pthread_cond_signal(&ready[(me + 1) % THREADS]);
        for (int i = 0; i < WORK; i++)
            __asm__ volatile("");
    }
    return NULL;
}

int main(void) {
    struct timespec start, end;
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_cond_init(&ready[i], NULL);
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, play, &ready[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%.4f\n",
           (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) * 1e-9);
}
