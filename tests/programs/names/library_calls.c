/* Spends its time in a PLT stub, in the allocator, and in the vDSO. */
#include <ctype.h>
#include <stdlib.h>

#include "tests/programs/spin.h"
#include "tests/programs/stub.h"

#define REPEAT(seconds)                                                      \
    for (double end = thread_seconds() + (seconds); thread_seconds() < end;) \
        for (int turn = 0; turn < 20000; turn++)

int main(void) {
    struct timespec now;
    volatile int letter = 0;
    HOLD_STUB(toascii, 0.1);
    letter = (toascii)(letter);
    REPEAT(0.2) {
        void *volatile block = malloc(64);
        free(block);
    }
    REPEAT(0.1) {
        clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    }
    return 0;
}
