/* The exact solution, the forcing that makes it steady, and the state that a run starts from. */
#include "sp.h"

enum { DEGREE = 4 };

/* Each component is a constant plus a quartic in each coordinate. */
static const struct {
    double constant;
    double coefficients[DEGREE][AXES]; /* from the first power to the fourth */
} EXACT[COMPONENTS] = {
    {2, {{0, 0, 4}, {5, 3, 0.5}, {0.02, 0.01, 0.03}, {0.5, 0.4, 0.3}}},
    {1, {{0, 0, 0}, {1, 2, 3}, {0.01, 0.03, 0.02}, {0.4, 0.3, 0.5}}},
    {2, {{2, 0, 0}, {0, 2, 3}, {0.04, 0.03, 0.05}, {0.3, 0.5, 0.4}}},
    {2, {{2, 0, 0}, {0, 2, 3}, {0.03, 0.05, 0.04}, {0.2, 0.1, 0.3}}},
    {5, {{4, 3, 2}, {0.1, 0.4, 0.3}, {0.05, 0.04, 0.03}, {0.1, 0.3, 0.2}}},
};

void exact_solution(const Grid *grid, int i, int j, int k, double u[COMPONENTS]) {
    const int index[AXES] = {i, j, k};
    for (int m = 0; m < COMPONENTS; m++) {
        u[m] = EXACT[m].constant;
        for (Axis axis = X; axis < AXES; axis++) {
            double x = index[axis] / inverse_spacing(grid), quartic = 0;
            for (int power = DEGREE; power >= 1; power--)
                quartic = (quartic + EXACT[m].coefficients[power - 1][axis]) * x;
            u[m] += quartic;
        }
    }
}

static void set_exact_state(Grid *grid) {
#pragma omp parallel for
    for (int i = 0; i < grid->size; i++)
        for (int j = 0; j < grid->size; j++)
            for (int k = 0; k < grid->size; k++)
                exact_solution(grid, i, j, k, grid->u[point_at(grid, i, j, k)]);
}

/* Sets the forcing, still zero, to cancel what the spatial operator does to the present state. */
static void make_state_steady(Grid *grid) {
    compute_rhs(grid);
#pragma omp parallel for
    for (int p = 0; p < point_at(grid, grid->size, 0, 0); p++)
        for (int m = 0; m < COMPONENTS; m++)
            grid->forcing[p][m] = -grid->rhs[p][m] / grid->dt;
}

/* Component m at index n of a line, interpolated between the line's two ends. */
static double between_ends(const Grid *grid, Line line, int n, int m) {
    double x = n / inverse_spacing(grid);
    return (1 - x) * grid->u[line_point(line, 0)][m] +
           x * grid->u[line_point(line, grid->size - 1)][m];
}

/* Replaces the interior by a blend of the boundary, which starts it far from the solution. */
static void set_initial_interior(Grid *grid) {
#pragma omp parallel for
    for (int i = 1; i <= grid->last; i++)
        for (int j = 1; j <= grid->last; j++)
            for (int k = 1; k <= grid->last; k++)
                for (int m = 0; m < COMPONENTS; m++) {
                    double px = between_ends(grid, line_along(grid, X, j, k), i, m);
                    double py = between_ends(grid, line_along(grid, Y, i, k), j, m);
                    double pz = between_ends(grid, line_along(grid, Z, i, j), k, m);
                    grid->u[point_at(grid, i, j, k)][m] = 1 - (1 - px) * (1 - py) * (1 - pz);
                }
}

/* The grid must be all zero. */
PHASE void set_up_problem(Grid *grid, const Class *class, Variant variant) {
    grid->variant = variant;
    grid->size = class->size;
    grid->last = class->size - 2;
    grid->dt = class->dt;
    set_exact_state(grid);
    make_state_steady(grid);
    set_initial_interior(grid);
}
