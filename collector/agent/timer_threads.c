/* Gives each new thread its timer. */
#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include "collector/agent/agent.h"
#include "collector/agent/timer.h"

/* On a page of its own: a new thread that called free() would get an arena that it never wanted. */
typedef struct {
    void *function, *argument;
    pid_t parent_tid;
    size_t stack_bytes;
} ThreadStart;

static size_t stack_bytes_of(const pthread_attr_t *attributes) {
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    size_t size = 0;
    pthread_attr_getstacksize(attributes ?: &defaults, &size);
    pthread_attr_destroy(&defaults);
    return size;
}

/* NULL if the thread is not to be sampled. */
static ThreadStart *prepare(void *function, void *argument, const pthread_attr_t *attributes) {
    agent_start(); /* a library's constructor may run before ours, and start threads */
    ThreadStart *start = timer_is_on() ? agent_map(sizeof *start) : NULL;
    if (start)
        *start = (ThreadStart){function, argument, (pid_t)syscall(SYS_gettid),
                               stack_bytes_of(attributes)};
    return start;
}

static ThreadStart consume(ThreadStart *start) {
    ThreadStart copy = *start;
    syscall(SYS_munmap, start, sizeof *start);
    return copy;
}

static __attribute__((noinline)) void *enter(ThreadStart *start, void **argument) {
    int saved_errno = errno;
    ThreadStart copy = consume(start);
    timer_enter_thread(copy.parent_tid, copy.stack_bytes);
    errno = saved_errno;
    *argument = copy.argument;
    return copy.function;
}

static THREAD_LOCAL void *thread_argument;

/* Both end in a tail call, and so leave no frame in the thread's stacks. */
static void *run_posix_thread(void *start) {
    void *(*function)(void *) = enter(start, &thread_argument);
    return function(thread_argument);
}

static int run_c11_thread(void *start) {
    thrd_start_t function = enter(start, &thread_argument);
    return function(thread_argument);
}

EXPORTED int pthread_create(pthread_t *restrict thread, const pthread_attr_t *restrict attributes,
                            void *(*function)(void *), void *restrict argument) {
    ThreadStart *start = prepare(function, argument, attributes);
    if (!start)
        return NEXT(pthread_create)(thread, attributes, function, argument);
    int result = NEXT(pthread_create)(thread, attributes, run_posix_thread, start);
    if (result != 0)
        consume(start);
    return result;
}

EXPORTED int thrd_create(thrd_t *thread, thrd_start_t function, void *argument) {
    ThreadStart *start = prepare(function, argument, NULL);
    if (!start)
        return NEXT(thrd_create)(thread, function, argument);
    int result = NEXT(thrd_create)(thread, run_c11_thread, start);
    if (result != thrd_success)
        consume(start);
    return result;
}
