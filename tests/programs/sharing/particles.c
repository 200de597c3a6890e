/* Arrays of structures of which a loop uses one field. */
#include <stdlib.h>

#include "tests/programs/spin.h"

enum { COUNT = 1 << 18 };

typedef struct {
    struct {
        double x, y;
    } position;
    char label[40];
    volatile double charge;
} Particle;

Particle particles[COUNT];

KEEP static void sum_charges(const Particle *all) {
    for (double stop = thread_seconds() + 0.2; thread_seconds() < stop;)
        for (unsigned i = 0; i < COUNT; i++)
            (void)all[i * 40503 % COUNT].charge;
}

KEEP static void set_charges(Particle *all) {
    for (double stop = thread_seconds() + 0.2; thread_seconds() < stop;)
        for (unsigned i = 0; i < COUNT; i++)
            all[i * 40503 % COUNT].charge = i;
}

int main(void) {
    Particle *ions = calloc(COUNT, sizeof *ions);
    set_charges(ions);
    for (unsigned i = 0; i < COUNT; i++)
        particles[i].charge = 1;
    sum_charges(particles);
    free(ions);
}
