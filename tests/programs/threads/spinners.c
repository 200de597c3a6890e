/* Spins in three ways while another thread sleeps, and then takes the same locks when free. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "tests/programs/spin.h"

static pthread_spinlock_t lock;
static atomic_int stage;

static void *release_in_turn(void *unused) {
    usleep(250000);
    pthread_spin_unlock(&lock);
    usleep(250000);
    stage = 1;
    usleep(250000);
    stage = 2;
    return unused;
}

KEEP static void on_spinlock(void) {
    pthread_spin_lock(&lock);
}

KEEP static void on_flag(void) {
    while (stage < 1)
        __builtin_ia32_pause();
}

KEEP static void on_yield(void) {
    while (stage < 2)
        sched_yield();
}

KEEP static void uncontended(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    for (double end = thread_seconds() + 0.2; thread_seconds() < end;) {
        for (int turn = 0; turn < 10000; turn++) {
            pthread_spin_unlock(&lock);
            pthread_mutex_lock(&mutex);
            pthread_mutex_unlock(&mutex);
            pthread_spin_lock(&lock);
        }
    }
}

int main(void) {
    pthread_t thread;
    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    pthread_spin_lock(&lock);
    pthread_create(&thread, NULL, release_in_turn, NULL);
    on_spinlock();
    on_flag();
    on_yield();
    pthread_join(thread, NULL);
    uncontended();
}
