/* Waits once in each of several ways, and prints how long each function took. */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/threads/timed.h"

enum { DELAY_US = 150000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore, held;
static int channel[2], signalled;

static void *release_in_turn(void *unused) {
    pthread_mutex_lock(&mutex);
    pthread_rwlock_wrlock(&rwlock);
    sem_post(&held);
    usleep(DELAY_US);
    pthread_mutex_unlock(&mutex);
    usleep(DELAY_US);
    pthread_rwlock_unlock(&rwlock);
    usleep(DELAY_US);
    pthread_mutex_lock(&mutex);
    signalled = 1;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
    usleep(DELAY_US);
    pthread_barrier_wait(&barrier);
    usleep(DELAY_US);
    sem_post(&semaphore);
    usleep(DELAY_US);
    close(channel[1]);
    usleep(DELAY_US);
    return unused;
}

KEEP static void on_mutex(void) {
    pthread_mutex_lock(&mutex); /* the contended lock */
}

KEEP static void on_rwlock(void) {
    pthread_rwlock_rdlock(&rwlock);
}

KEEP static void on_condition(void) {
    while (!signalled)
        pthread_cond_wait(&condition, &mutex);
}

KEEP static void on_barrier(void) {
    pthread_barrier_wait(&barrier);
}

KEEP static void on_semaphore(void) {
    sem_wait(&semaphore);
}

KEEP static void on_pipe(void) {
    // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): to be waited for is its job
    for (char byte; read(channel[0], &byte, 1) > 0;)
        continue;
}

KEEP static void on_join(pthread_t thread) {
    pthread_join(thread, NULL);
}

KEEP static void on_sleep(void) {
    usleep(DELAY_US);
}

KEEP static void on_child(void) {
    if (!fork()) {
        usleep(DELAY_US);
        _exit(0);
    }
    wait(NULL);
}

int main(void) {
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    sem_init(&semaphore, 0, 0);
    sem_init(&held, 0, 0);
    if (pipe(channel) || pthread_create(&thread, NULL, release_in_turn, NULL))
        return 1;
    sem_wait(&held);
    PRINT_TIME(on_mutex);
    PRINT_TIME(on_rwlock);
    PRINT_TIME(on_condition);
    PRINT_TIME(on_barrier);
    PRINT_TIME(on_semaphore);
    PRINT_TIME(on_pipe);
    PRINT_TIME(on_join, thread);
    PRINT_TIME(on_sleep);
    PRINT_TIME(on_child);
    SPIN(0.1);
}
