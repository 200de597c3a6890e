/* Ways to start, end and signal processes and threads. The first argument chooses one. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/spin.h"

KEEP static void in_parent(void) {
    SPIN(0.2);
}

KEEP static void in_child(void) {
    SPIN(0.4);
}

static int forks(void) {
    if (!fork())
        return in_child(), 0;
    in_parent();
    return wait(NULL) < 0;
}

KEEP static int brief(void) {
    SPIN(0.002);
    return 0;
}

static int orphan(void) {
    if (!fork())
        return in_child(), 0;
    return 3;
}

KEEP static void *short_thread(void *spins) {
    if (spins)
        SPIN(0.008);
    return NULL;
}

static int many_threads(void) {
    for (long i = 0; i < 10000; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, short_thread, i % 200 ? NULL : &thread))
            return 1;
        pthread_join(thread, NULL);
    }
    return 0;
}

KEEP static void *poll_once(void *result) {
    *(int *)result = poll(NULL, 0, 300);
    return NULL;
}

/* Fails if the poll was interrupted. */
static int polls(void) {
    pthread_t thread;
    int result;
    pthread_create(&thread, NULL, poll_once, &result);
    in_parent();
    pthread_join(thread, NULL);
    return result != 0;
}

static volatile sig_atomic_t signals_caught;

static void count_signal(int number) {
    (void)number;
    signals_caught++;
}

/* Ends with the number of times that SIGINT came. */
static int count_signals(void) {
    signal(SIGINT, count_signal);
    in_parent();
    puts("ready");
    fflush(stdout);
    while (!signals_caught)
        usleep(1000);
    in_parent();
    return signals_caught;
}

KEEP static void *late_thread(void *unused) {
    SPIN(0.02);
    return unused;
}

KEEP static void *early_thread(void *unused) {
    for (;;) {
        pthread_t thread;
        pthread_create(&thread, NULL, late_thread, NULL);
        pthread_join(thread, NULL);
        SPIN(0.02);
    }
    return unused;
}

/* Works until its input ends. */
static int serve(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, early_thread, NULL);
    puts("ready");
    fflush(stdout);
    getchar();
    return puts("done") < 0;
}

KEEP static int touch_pages(void) {
    enum { PAGES = 20000, PAGE = 4096 };
    volatile char *pages = mmap(NULL, (size_t)PAGES * PAGE, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, (size_t)PAGES * PAGE, MADV_NOHUGEPAGE);
    for (size_t page = 0; page < PAGES; page++)
        pages[page * PAGE] = 1;
    in_parent();
    return 0;
}

static int in_kernel(void) {
    static char buffer[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    while (thread_seconds() < 0.3)
        if (read(zeros, buffer, sizeof buffer) < 0)
            return 1;
    return 0;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        int (*run)(void);
    } cases[] = {
        {"fork", forks},        {"orphan", orphan},         {"threads", many_threads},
        {"poll", polls},        {"signals", count_signals}, {"serve", serve},
        {"pages", touch_pages}, {"kernel", in_kernel},      {"brief", brief},
    };
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (!strcmp(argv[1], cases[i].name))
            exit(cases[i].run());
    return 2;
}
