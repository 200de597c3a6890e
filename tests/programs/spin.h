/* Burns a set amount of the calling thread's CPU time, so that a test program does the same on a
 * noisy machine. It is a macro so that the time belongs to the function that uses it. */
#pragma once

#include <time.h>

static inline double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#define SPIN(seconds)                                                                  \
    for (double spin_end = thread_seconds() + (seconds); thread_seconds() < spin_end;) \
        for (unsigned spin_turn = 0; spin_turn < 200000; spin_turn++)                  \
    __asm__ volatile("")

/* Keeps a function's own frame and name. */
#ifdef __clang__
#define KEEP __attribute__((noinline, disable_tail_calls))
#else
#define KEEP __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif
