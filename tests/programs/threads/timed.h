/* Lets a test program measure its own waits, so that a noisy machine changes the truth too. */
#pragma once

#include <stdio.h>

#include "tests/programs/spin.h"

static inline double wall_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Adds to `sum` the time in which `statement` was off its CPU. */
#define ADD_TIME(sum, statement)                            \
    do {                                                    \
        double timed = wall_seconds() - thread_seconds();   \
        statement;                                          \
        (sum) += wall_seconds() - thread_seconds() - timed; \
    } while (0)

#define PRINT_TIME(function, ...)                 \
    do {                                          \
        double seconds = 0;                       \
        ADD_TIME(seconds, function(__VA_ARGS__)); \
        printf("%s %f\n", #function, seconds);    \
    } while (0)

/* Like SPIN(), for times too short for it. */
#define BRIEF_WORK(turns)                                             \
    for (unsigned brief_turn = 0; brief_turn < (turns); brief_turn++) \
    __asm__ volatile("")
