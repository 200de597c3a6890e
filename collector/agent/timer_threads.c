/* Gives each new thread its timer. */
#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include "collector/agent/agent.h"
#include "collector/agent/timer.h"

/* Travels on the thread's signal stack: a new thread that called free() would get an arena. */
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

/* null if the thread is not to be sampled. */
static ThreadStart *prepare(void *function, void *argument, const pthread_attr_t *attributes) {
    agent_start(); /* a library's constructor may run before ours, and start threads */
    ThreadStart *start = timer_is_on() ? timer_signal_take_stack() : nullptr;
    if (start)
        *start = (ThreadStart){function, argument, (pid_t)syscall(SYS_gettid),
                               stack_bytes_of(attributes)};
    return start;
}

[[gnu::noinline]] static void *enter(ThreadStart *start, void **argument) {
    int saved_errno = errno;
    ThreadStart copy = *start;
    timer_enter_thread(copy.parent_tid, copy.stack_bytes, start);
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
        timer_signal_return_stack(start);
    return result;
}

EXPORTED int thrd_create(thrd_t *thread, thrd_start_t function, void *argument) {
    ThreadStart *start = prepare(function, argument, nullptr);
    if (!start)
        return NEXT(thrd_create)(thread, function, argument);
    int result = NEXT(thrd_create)(thread, run_c11_thread, start);
    if (result != thrd_success)
        timer_signal_return_stack(start);
    return result;
}
