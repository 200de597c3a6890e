/* A call tree with known times, to learn to read a profile and to check a profiler.
 *
 *                            self   total
 *     main                           100%
 *       f1                    30%    100%
 *         f2                  20%     25%
 *           foo -> f4          5%      5%
 *         f3                  40%     45%
 *           foo -> f4          5%      5%
 *
 * Each share is spent in one stretch. Short stretches in a loop could fall in step with the
 * sampling timer, which would then see some of them always and others never. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* An optimiser would inline these functions, or turn their last calls into jumps. */
#ifdef __clang__
#define OWN_FRAME __attribute__((noinline, disable_tail_calls))
#else
#define OWN_FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

/* A macro, so that the time belongs to the function that uses it. Reading the clock is a system
 * call; the inner loop keeps that to a negligible part. */
#define WORK_FOR(seconds)                                              \
    for (double end = cpu_seconds() + (seconds); cpu_seconds() < end;) \
        for (int turn = 0; turn < 500000; turn++)                      \
    __asm__ volatile("")

OWN_FRAME void f4(double run_seconds) {
    WORK_FOR(0.05 * run_seconds);
}

OWN_FRAME void foo(double run_seconds) {
    f4(run_seconds);
}

OWN_FRAME void f3(double run_seconds) {
    WORK_FOR(0.40 * run_seconds);
    foo(run_seconds);
}

OWN_FRAME void f2(double run_seconds) {
    WORK_FOR(0.20 * run_seconds);
    foo(run_seconds);
}

OWN_FRAME void f1(double run_seconds) {
    WORK_FOR(0.30 * run_seconds);
    f2(run_seconds);
    f3(run_seconds);
}

OWN_FRAME int main(int argc, char **argv) {
    char *rest = "";
    double run_seconds = argc > 1 ? strtod(argv[1], &rest) : 2;
    if (argc > 2 || *rest || !isfinite(run_seconds) || run_seconds <= 0) {
        fputs("usage: call_chain [SECONDS]\n"
              "  SECONDS  the CPU time to run for (default 2)\n",
              stderr);
        return 2;
    }
    f1(run_seconds);
    return 0;
}
