/* Two callers take turns above a stack that is too large to copy, at the same depth. The leaf tells
 * the truth: leaf_a runs only under caller_a, and leaf_b under caller_b.
 *
 * two_callers SECONDS MICROSECONDS_A MICROSECONDS_B [LEVELS]
 *
 * With LEVELS, recursion takes the place of the one huge frame. With -DCOUNTER, a loop counter
 * stays in a register that every frame saves. */
#include <stdint.h>
#include <stdlib.h>
#include <x86intrin.h>

#include "tests/programs/spin.h"

#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory", "rbx")

static uint64_t ticks_a, ticks_b;
static int levels;
static void (*volatile leaf)(void);

#define LEAF(name, ticks)                                        \
    KEEP static void name(void) {                                \
        for (uint64_t end = __rdtsc() + ticks; __rdtsc() < end;) \
            ;                                                    \
    }
LEAF(leaf_a, ticks_a)
LEAF(leaf_b, ticks_b)

KEEP static void huge(void) {
    char array[1 << 20];
    ESCAPE(array);
    leaf();
}

KEEP static void descend(int left) {
    char array[1000];
    ESCAPE(array);
    if (left)
        descend(left - 1);
    else
        leaf();
}

#define CALLER(name, own_leaf)    \
    KEEP static void name(void) { \
        leaf = own_leaf;          \
        if (levels)               \
            descend(levels);      \
        else                      \
            huge();               \
    }
CALLER(caller_a, leaf_a)
CALLER(caller_b, leaf_b)

static double ticks_per_microsecond(void) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    uint64_t first = __rdtsc();
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (double)(__rdtsc() - first) / ((double)(end.tv_sec - start.tv_sec) * 1e6 +
                                          (double)(end.tv_nsec - start.tv_nsec) / 1e3);
}

int main(int argc, char **argv) {
    if (argc < 4)
        return 2;
    double rate = ticks_per_microsecond(), a = strtod(argv[2], NULL), b = strtod(argv[3], NULL);
    ticks_a = (uint64_t)(a * rate);
    ticks_b = (uint64_t)(b * rate);
    levels = argc > 4 ? (int)strtol(argv[4], NULL, 10) : 0;
#ifndef COUNTER
    static volatile
#endif
        long rounds;
    for (rounds = (long)(strtod(argv[1], NULL) * 1e6 / (a + b)); rounds > 0; rounds--) {
        caller_a();
        caller_b();
    }
    return 0;
}
