/* A loop around a function that only shares its name with one of libc's that never returns. */
#include "tests/programs/spin.h"

static volatile double sum;

static KEEP double err(long turn) {
    return sum * (double)turn;
}

int main(void) {
    for (long turn = 0; turn < 200000000; turn++) /* depth 1 */
        sum = err(turn);
}
