/* The phases that treat each interior point by itself. The systems along an axis are scalar only
 * in that axis's characteristic variables, so rhs changes variables before and after each solve. */
#include "sp.h"

#define BETA 0.70710678118654752440 /* the square root of one half */

static inline void set_rhs(Grid *grid, int p, double r0, double r1, double r2, double r3,
                           double r4) {
    double *r = grid->rhs[p];
    r[0] = r0;
    r[1] = r1;
    r[2] = r2;
    r[3] = r3;
    r[4] = r4;
}

static inline void conserved_to_x(Grid *grid, int p) {
    const double *r = grid->rhs[p];
    double c = grid->sound_speed[p], inverse_density = grid->inverse_density[p];
    double energy = grid->kinetic[p] * r[DENSITY] + r[ENERGY], g[AXES];
    for (Axis axis = X; axis < AXES; axis++) {
        energy -= grid->velocity[axis][p] * r[MOMENTUM + axis];
        g[axis] = (r[MOMENTUM + axis] - grid->velocity[axis][p] * r[DENSITY]) * inverse_density;
    }
    double compression = (GAMMA - 1) * energy / (c * c);
    double acoustic = compression * c * inverse_density;
    set_rhs(grid, p, r[DENSITY] - compression, g[Z], -g[Y], BETA * (acoustic + g[X]),
            BETA * (acoustic - g[X]));
}

static inline void x_to_y(Grid *grid, int p) {
    const double *r = grid->rhs[p];
    double mean = (r[3] + r[4]) / 2;
    set_rhs(grid, p, -r[1], r[0], BETA * (r[3] - r[4]), mean - BETA * r[2], mean + BETA * r[2]);
}

static inline void y_to_z(Grid *grid, int p) {
    const double *r = grid->rhs[p];
    double mean = (r[3] + r[4]) / 2;
    set_rhs(grid, p, BETA * (r[3] - r[4]), -r[2], r[1], mean - BETA * r[0], mean + BETA * r[0]);
}

static inline void z_to_conserved(Grid *grid, int p) {
    double *r = grid->rhs[p];
    double density = grid->u[p][DENSITY], c = grid->sound_speed[p];
    double compression = BETA * density * (r[3] + r[4]) / c;
    double mass = r[2] + compression;
    const double f[AXES] = {-density * r[1], density * r[0], density * BETA * (r[3] - r[4])};
    r[DENSITY] = mass;
    r[ENERGY] = grid->kinetic[p] * mass + c * c * compression / (GAMMA - 1);
    for (Axis axis = X; axis < AXES; axis++) {
        r[MOMENTUM + axis] = grid->velocity[axis][p] * mass + f[axis];
        r[ENERGY] += grid->velocity[axis][p] * f[axis];
    }
}

PHASE void txinvr(Grid *grid) {
#pragma omp parallel for
    for (int i = 1; i <= grid->last; i++)
        for (int j = 1; j <= grid->last; j++)
            for (int k = 1; k <= grid->last; k++)
                conserved_to_x(grid, point_at(grid, i, j, k));
}

PHASE void ninvr(Grid *grid) {
#pragma omp parallel for
    for (int i = 1; i <= grid->last; i++)
        for (int j = 1; j <= grid->last; j++)
            for (int k = 1; k <= grid->last; k++)
                x_to_y(grid, point_at(grid, i, j, k));
}

PHASE void pinvr(Grid *grid) {
#pragma omp parallel for
    for (int i = 1; i <= grid->last; i++)
        for (int j = 1; j <= grid->last; j++)
            for (int k = 1; k <= grid->last; k++)
                y_to_z(grid, point_at(grid, i, j, k));
}

PHASE void tzetar(Grid *grid) {
#pragma omp parallel for
    for (int i = 1; i <= grid->last; i++)
        for (int j = 1; j <= grid->last; j++)
            for (int k = 1; k <= grid->last; k++)
                z_to_conserved(grid, point_at(grid, i, j, k));
}

PHASE void add(Grid *grid) {
#pragma omp parallel for
    for (int p = point_at(grid, 1, 0, 0); p < point_at(grid, grid->last + 1, 0, 0); p++)
        for (int m = 0; m < COMPONENTS; m++)
            grid->u[p][m] += grid->rhs[p][m];
}
