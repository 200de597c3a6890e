/* Spends its time two inlined calls deep, in a clone, and in a cold part. */
#include "tests/programs/spin.h"

static inline __attribute__((always_inline)) void inner(void) {
    SPIN(0.1); /* the inner line */
}

static inline __attribute__((always_inline)) void outer(void) {
    inner(); /* the outer line */
}

static KEEP void host(void) {
    outer(); /* the host's line */
}

static __attribute__((noinline)) void cloned(int unused, double seconds) {
    (void)unused;
    SPIN(seconds);
}

static __attribute__((noinline, cold)) void complain(void) {
    __asm__ volatile("");
}

static KEEP void split(int rare) {
    if (rare) {
        complain();
        SPIN(0.1);
    }
    __asm__ volatile("");
}

int main(int argc, char **argv) {
    (void)argv;
    host();
    cloned(argc, 0.1);
    split(argc);
    return 0;
}
