/* The right-hand side of a step: dt (forcing + L(u)), where L is the spatial operator. */
#include "sp.h"

#include <assert.h>
#include <math.h>

/* What L takes differences of along one axis: the first of `flux`, the second of `potential`. */
typedef struct {
    double flux[COMPONENTS];      /* convective */
    double potential[COMPONENTS]; /* viscous */
} Transport;

static void derive_quantities(Grid *grid, int p) {
    const double *u = grid->u[p];
    double inverse_density = 1 / u[DENSITY], kinetic = 0;
    for (Axis axis = X; axis < AXES; axis++) {
        double velocity = u[MOMENTUM + axis] * inverse_density;
        grid->velocity[axis][p] = velocity;
        kinetic += velocity * velocity / 2;
    }
    grid->inverse_density[p] = inverse_density;
    grid->kinetic[p] = kinetic;
    grid->pressure[p] = (GAMMA - 1) * (u[ENERGY] - u[DENSITY] * kinetic);
    grid->sound_speed[p] = sqrt(GAMMA * grid->pressure[p] * inverse_density);
}

static void find_transport(const Grid *grid, Axis axis, int p, Transport *transport) {
    const double *u = grid->u[p];
    double *flux = transport->flux, *potential = transport->potential;
    double velocity = grid->velocity[axis][p];

    for (int m = 0; m < COMPONENTS; m++) {
        flux[m] = u[m] * velocity;
        potential[m] = second_order_damping(axis) * u[m];
    }
    flux[MOMENTUM + axis] += grid->pressure[p];
    flux[ENERGY] += grid->pressure[p] * velocity;

    for (Axis other = X; other < AXES; other++)
        potential[MOMENTUM + other] += MU * grid->velocity[other][p];
    potential[MOMENTUM + axis] += MU / 3 * velocity;
    potential[ENERGY] += MU * ((1 - KAPPA) * grid->kinetic[p] + velocity * velocity / 6 +
                               KAPPA * u[ENERGY] * grid->inverse_density[p]);
}

static void add_transport(Grid *grid, Line line) {
    Transport row[MAX_SIZE];
    int size = grid->size;
    assert(size >= 3 && size <= MAX_SIZE);
    for (int n = 0; n < size; n++)
        find_transport(grid, line.axis, line_point(line, n), &row[n]);

    double convection = grid->dt * inverse_spacing(grid) / 2;
    double diffusion = grid->dt * inverse_spacing(grid) * inverse_spacing(grid);
    for (int n = 1; n < size - 1; n++) {
        const Transport *before = &row[n - 1], *here = &row[n], *after = &row[n + 1];
        for (int m = 0; m < COMPONENTS; m++)
            grid->rhs[line_point(line, n)][m] +=
                diffusion * (after->potential[m] - 2 * here->potential[m] + before->potential[m]) -
                convection * (after->flux[m] - before->flux[m]);
    }
}

static void add_dissipation(Grid *grid, Line line) {
    for (int n = 1; n <= grid->last; n++)
        for (int offset = -2; offset <= 2; offset++) {
            if (n + offset < 1 || n + offset > grid->last)
                continue;
            double weight = grid->dt * dissipation_weight(grid, n, offset);
            for (int m = 0; m < COMPONENTS; m++)
                grid->rhs[line_point(line, n)][m] -=
                    weight * grid->u[line_point(line, n + offset)][m];
        }
}

PHASE void compute_rhs(Grid *grid) {
#pragma omp parallel
    {
#pragma omp for
        for (int p = 0; p < point_at(grid, grid->size, 0, 0); p++) {
            derive_quantities(grid, p);
            for (int m = 0; m < COMPONENTS; m++)
                grid->rhs[p][m] = grid->dt * grid->forcing[p][m];
        }
        for (Axis axis = X; axis < AXES; axis++) {
#pragma omp for
            for (int outer = 1; outer <= grid->last; outer++)
                for (int inner = 1; inner <= grid->last; inner++) {
                    Line line = line_along(grid, axis, outer, inner);
                    add_transport(grid, line);
                    add_dissipation(grid, line);
                }
        }
    }
}
