/* Spends 0.3 s in a steady function, and as many seconds as its argument says in a varying one. */
#include "tests/programs/spin.h"

#include <stdlib.h>

KEEP static void steady(void) {
    SPIN(0.3);
}

KEEP static void varying(double seconds) {
    SPIN(seconds);
}

int main(int argc, char **argv) {
    steady();
    varying(argc > 1 ? strtod(argv[1], NULL) : 0.3);
    return 0;
}
