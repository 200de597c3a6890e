/* The problem classes, and the check of a finished run against their norms. */
#include "sp.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define TOLERANCE 1e-8 /* relative */

/* From the NAS Parallel Benchmarks. */
static const Class CLASSES[] = {
    {.name = "S",
     .size = 12,
     .steps = 100,
     .dt = 0.015,
     .residual = {2.7470315451339479e-02, 1.0360746705285417e-02, 1.6235745065095532e-02,
                  1.5840557224455615e-02, 3.4849040609362460e-02},
     .error = {2.7289258557377227e-05, 1.0364446640837285e-05, 1.6154798287166471e-05,
               1.5750704994480102e-05, 3.4177666183390531e-05}},
    {.name = "W",
     .size = 36,
     .steps = 400,
     .dt = 0.0015,
     .residual = {1.893253733584e-03, 1.717075447775e-04, 2.778153350936e-04, 2.887475409984e-04,
                  3.143611161242e-03},
     .error = {7.542088599534e-05, 6.512852253086e-06, 1.049092285688e-05, 1.128838671535e-05,
               1.212845639773e-04}},
    {.name = "A",
     .size = 64,
     .steps = 400,
     .dt = 0.0015,
     .residual = {2.4799822399300195, 1.1276337964368832, 1.5028977888770491, 1.4217816211695179,
                  2.1292113035138280},
     .error = {1.0900140297820550e-04, 3.7343951769282091e-05, 5.0092785406541633e-05,
               4.7671093939528255e-05, 1.3621613399213001e-04}},
    {.name = "B",
     .size = 102,
     .steps = 400,
     .dt = 0.001,
     .residual = {69.03293579998, 30.95134488084, 41.03336647017, 38.64769009604, 56.43482272596},
     .error = {9.810006190188e-03, 1.022827905670e-03, 1.720597911692e-03, 1.694479428231e-03,
               1.847456263981e-02}},
};

const Class *find_class(const char *name) {
    for (size_t c = 0; c < sizeof CLASSES / sizeof *CLASSES; c++)
        if (strcmp(name, CLASSES[c].name) == 0)
            return &CLASSES[c];
    return NULL;
}

/* Compares a root mean square over the interior with its reference. A NaN fails. */
static bool check_norm(const Grid *grid, const char *name, int m, double squares,
                       double reference) {
    double norm = sqrt(squares / pow(grid->last, 3));
    bool agrees = fabs(norm - reference) <= TOLERANCE * reference;
    if (!agrees)
        fprintf(stderr, "sp: %s %d is %.12e, but should be %.12e\n", name, m, norm, reference);
    return agrees;
}

PHASE bool verify(Grid *grid, const Class *class) {
    double residual[COMPONENTS] = {0}, error[COMPONENTS] = {0}; /* sums of squares */
    compute_rhs(grid);
    for (int i = 1; i <= grid->last; i++)
        for (int j = 1; j <= grid->last; j++)
            for (int k = 1; k <= grid->last; k++) {
                int p = point_at(grid, i, j, k);
                double exact[COMPONENTS];
                exact_solution(grid, i, j, k, exact);
                for (int m = 0; m < COMPONENTS; m++) {
                    residual[m] += pow(grid->rhs[p][m] / grid->dt, 2);
                    error[m] += pow(grid->u[p][m] - exact[m], 2);
                }
            }

    bool verified = true;
    for (int m = 0; m < COMPONENTS; m++) {
        verified &= check_norm(grid, "residual", m, residual[m], class->residual[m]);
        verified &= check_norm(grid, "error", m, error[m], class->error[m]);
    }
    return verified;
}
