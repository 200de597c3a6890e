/* One line that divides, one that calls, and many that do next to nothing. */
#include "tests/programs/spin.h"

static volatile unsigned long sink, divisor = 3;

static KEEP void callee(void) {
    SPIN(0.1);
}

static KEEP void work(void) {
    callee(); /* calls */
    for (double end = thread_seconds() + 0.2; thread_seconds() < end;) {
        for (unsigned long i = 0; i < 100000; i++)
            sink = (~sink - i) / divisor / divisor; /* divides */
    }
}

int main(void) {
    work();
    return 0;
}
