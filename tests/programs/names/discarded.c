/* A large function that nothing calls, for the linker to discard. */
#include "tests/programs/spin.h"

#define TIMES_8(statement) \
    statement statement statement statement statement statement statement statement

void unused(void);

void unused(void) {
    TIMES_8(TIMES_8(TIMES_8(TIMES_8(__asm__ volatile("nop; nop; nop; nop");)))) /* never run */
}

int main(void) {
    SPIN(0.1);
    return 0;
}
