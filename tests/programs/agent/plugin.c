/* A library that works in a function with the name that -DWORK gives. */
#include "tests/programs/spin.h"

#ifndef WORK
#define WORK work
#endif

static KEEP void WORK(double seconds) {
    SPIN(seconds);
}

KEEP void plugin_work(double seconds) {
    WORK(seconds);
}
