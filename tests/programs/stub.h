/* Keeps a call inside its PLT stub for a set CPU time. Left alone, the stub's one jump draws no
 * samples at all on some processors. Link with `-z lazy`, which leaves the stub's slot writable. */
#pragma once

#include <signal.h>
#include <string.h>
#include <sys/time.h>

static void *volatile *held_slot;
static void *held_target;

static inline void release_stub(int number) {
    (void)number;
    *held_slot = held_target;
}

/* Makes the stub jump to itself until the timer rings. */
static inline void hold_stub(char *stub, double seconds) {
    char *jump = memmem(stub, 16, "\xff\x25", 2); /* jmp *slot(%rip) */
    int distance;
    memcpy(&distance, jump + 2, sizeof distance);
    held_slot = (void *volatile *)(jump + 2 + sizeof distance + distance);
    held_target = *held_slot;
    signal(SIGVTALRM, release_stub);
    long microseconds = (long)(seconds * 1e6);
    struct itimerval timer = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
    setitimer(ITIMER_VIRTUAL, &timer, NULL);
    *held_slot = stub;
}

/* The next call of the function is held. */
#define HOLD_STUB(function, seconds)                              \
    do {                                                          \
        char *stub;                                               \
        __asm__("lea " #function "@PLT(%%rip), %0" : "=r"(stub)); \
        hold_stub(stub, seconds);                                 \
    } while (0)
