/* Two static functions that follow an exported one, which takes no time. With an argument, it then
 * says so and waits for the end of its input. */
#include <stdio.h>

#include "tests/programs/spin.h"

int exported(int number);

KEEP int exported(int number) {
    return number - 1;
}

static KEEP void first(void) {
    SPIN(0.2);
}

static KEEP void second(void) {
    SPIN(0.1);
}

int main(int argc, char **argv) {
    (void)argv;
    first();
    if (exported(argc)) {
        puts("halfway");
        fflush(stdout);
        getchar();
    }
    second();
    return 0;
}
