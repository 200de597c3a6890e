/* A library for unwind/loader.cpp that allocates from the same address whatever FRAME_BYTES is. */
#include <stdlib.h>
#include <string.h>

#include "tests/programs/spin.h"

#ifndef FRAME_BYTES
#define FRAME_BYTES 256
#endif

/* By its name this is the C++ library's, so the search for the program's line goes through it. */
static char *copy(const char *text) __asm__("_ZNSt4copyEPKc");

KEEP static char *copy(const char *text) {
    char frame[FRAME_BYTES];
    __asm__ volatile("" : "+r"(text) : "r"(frame) : "memory");
    return strdup(text);
}

/* Several times, since the agent settles what it knows of a call only once the collector answers.
 */
KEEP static void allocate(double seconds) {
    for (volatile int left = 3; left > 0; left--) {
        char *block = copy("text"); /* copy */
        for (double end = thread_seconds() + seconds; thread_seconds() < end;)
            for (int turn = 0; turn < 5000; turn++)
                __atomic_fetch_add(block, 1, __ATOMIC_SEQ_CST);
        free(block);
    }
}

void (*const entry)(double) = allocate;
