/* A library whose code lies at the same addresses whatever NAME and FRAME_BYTES are. */
#include "tests/programs/spin.h"

#ifndef NAME
#define NAME plugin
#define FRAME_BYTES 256
#endif

KEEP static void NAME(double seconds) {
    char frame[FRAME_BYTES];
    __asm__ volatile("" : : "r"(frame) : "memory");
    SPIN(seconds);
}

void (*const entry)(double) = NAME;
