/* Functions that go by several names, or that the loader chooses among. */
#include <stdio.h>

#include "tests/programs/spin.h"

enum { CALLS = 1000 };
static volatile int total;

KEEP void plain(void) {
    total += 1;
}
void longer_alias(void) __attribute__((alias("plain")));

KEEP void fortran_(void) {
    total += 2;
}

__attribute__((target_clones("avx2", "default"))) void cloned(void) {
    total += 3;
}

int main(void) {
    for (int i = 0; i < CALLS; i++) {
        plain();
        fortran_();
        cloned();
    }
    printf("%d\n", total);
}
