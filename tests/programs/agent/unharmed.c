/* Does what a profiler inside the process could disturb, and prints what it saw. The first argument
 * chooses the case. Each burns its CPU time in burn(). */
#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/programs/spin.h"

static KEEP void burn(double seconds) {
    SPIN(seconds);
}

static void *burn_in_thread(void *unused) {
    burn(0.15);
    return unused;
}

static void run_thread(void *(*function)(void *), const pthread_attr_t *attributes) {
    pthread_t thread;
    if (pthread_create(&thread, attributes, function, NULL) || pthread_join(thread, NULL))
        abort();
}

static void blocked_signals(void) {
    sigset_t all, pending;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    burn(0.15);
    run_thread(burn_in_thread, NULL);
    sigpending(&pending);
    printf("%d %d\n", sigisemptyset(&pending), sigtimedwait(&all, NULL, &(struct timespec){0}));
}

static volatile sig_atomic_t caught[NSIG];
static void count_signal(int number) {
    caught[number] = 1;
}

static void own_handlers(void) {
    for (int number = 1; number < NSIG; number++)
        printf("%d", signal(number, count_signal) == SIG_DFL);
    struct timeval period = {.tv_usec = 10000};
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
    burn(0.3);
    for (int number = 1; number < NSIG; number++)
        if (caught[number])
            printf(" %d", number);
    putchar('\n');
}

static void own_signal_stack(void) {
    static char room[1 << 16];
    stack_t old, stack = {.ss_sp = room, .ss_size = sizeof room};
    sigaltstack(&stack, &old);
    printf("%d %zu\n", old.ss_flags, old.ss_size);
    burn(0.1);
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = 2048}, &old); /* too small for a signal */
    printf("%d %zu\n", old.ss_flags, old.ss_size);
    burn(0.1);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &old);
    printf("%d %zu\n", old.ss_flags, old.ss_size);
    burn(0.15);
}

static int pipe_ends[2];
static char buffer[1 << 20];

static void *read_all(void *unused) {
    static char sink[1 << 16];
    while (read(pipe_ends[0], sink, sizeof sink) > 0)
        continue;
    return unused;
}

static void blocking_calls(void) {
    pthread_t reader;
    if (pipe(pipe_ends) || pthread_create(&reader, NULL, read_all, NULL))
        abort();
    int short_writes = 0, interruptions = 0;
    for (int turn = 0; turn < 600; turn++) {
        burn(0.0005);
        short_writes += write(pipe_ends[1], buffer, sizeof buffer) != sizeof buffer;
        interruptions += ppoll(NULL, 0, &(struct timespec){.tv_nsec = 100000}, NULL) != 0;
    }
    close(pipe_ends[1]);
    pthread_join(reader, NULL);
    printf("%d short, %d interrupted\n", short_writes, interruptions);
}

static void descriptors_and_errno(void) {
    DIR *folder = opendir("/proc/self/fd");
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        printf("%s ", entry->d_name);
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    errno = EDOM;
    burn(0.3);
    void *volatile block = malloc(100);
    free(block);
    printf("%d\n", errno);
}

static KEEP void burn_in_context(void) {
    burn(0.15);
}

/* Less room than the kernel's signal frame takes, above a page that cannot be touched. */
static void tiny_stack(void) {
    enum { PAGE = 4096 };
    static ucontext_t back, tiny;
    char *pages = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE);
    burn(0.001); /* the first call goes through the loader, which needs more */
    getcontext(&tiny);
    tiny.uc_stack = (stack_t){.ss_sp = pages + PAGE, .ss_size = 700};
    tiny.uc_link = &back;
    makecontext(&tiny, burn_in_context, 0);
    swapcontext(&back, &tiny);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    run_thread(burn_in_thread, &attributes);
}

static void say(void *text) {
    puts(text);
}

static void *wait_for_good(void *unused) {
    pthread_cleanup_push(say, "cleaned up");
    pause();
    pthread_cleanup_pop(0);
    return unused;
}

static void cancellation(void) {
    for (int turn = 0; turn < 2; turn++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, wait_for_good, NULL);
        usleep(20000);
        pthread_cancel(thread);
        pthread_join(thread, &result);
        printf("%d\n", result == PTHREAD_CANCELED);
    }
    burn(0.3);
}

static int burn_and_answer(void *unused) {
    burn_in_thread(unused);
    return 42;
}

static void main_thread_ends_first(void) {
    thrd_t thread;
    int answer = 0;
    thrd_create(&thread, burn_and_answer, NULL);
    thrd_join(thread, &answer);
    printf("%d\n", answer);
    thrd_create(&thread, burn_and_answer, NULL);
    thrd_exit(0);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"blocked-signals", blocked_signals},   {"own-handlers", own_handlers},
        {"signal-stack", own_signal_stack},     {"blocking-calls", blocking_calls},
        {"descriptors", descriptors_and_errno}, {"tiny-stack", tiny_stack},
        {"cancellation", cancellation},         {"main-ends-first", main_thread_ends_first},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (argc < 2)
            puts(cases[i].name);
        else if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    }
    return 0;
}
