/* Solves the pentadiagonal systems of every line along an axis, by elimination without pivoting.
 *
 * A line cannot be divided among threads, so x_solve divides the grid along y, where y_solve and
 * z_solve divide it along x. With T threads, all but 1/T of `rhs` changes hands in between. */
#include "sp.h"

/* The components of rhs from `first` to `last` travel with a wave, and share its matrix. */
static const struct {
    int first, last;
} CARRIED[WAVES] = {[WITH_FLOW] = {0, 2}, [DOWNSTREAM] = {3, 3}, [UPSTREAM] = {4, 4}};

/* Scales row n to a diagonal of one, and clears its column in the two rows below. */
static void eliminate(Grid *grid, Line line, Wave wave, int n) {
    double *pivot = &grid->lhs[line_point(line, n)][wave][DIAGONAL];
    double *pivot_rhs = grid->rhs[line_point(line, n)];
    double scale = 1 / pivot[0];
    pivot[1] *= scale;
    pivot[2] *= scale;
    for (int m = CARRIED[wave].first; m <= CARRIED[wave].last; m++)
        pivot_rhs[m] *= scale;

    for (int below = 1; below <= 2 && n + below <= grid->last; below++) {
        int p = line_point(line, n + below);
        double *row = &grid->lhs[p][wave][DIAGONAL - below]; /* from column n on */
        row[1] -= row[0] * pivot[1];
        row[2] -= row[0] * pivot[2];
        for (int m = CARRIED[wave].first; m <= CARRIED[wave].last; m++)
            grid->rhs[p][m] -= row[0] * pivot_rhs[m];
    }
}

/* Turns rhs at n into the solution, given the solution beyond n. */
static void substitute(Grid *grid, Line line, Wave wave, int n) {
    int p = line_point(line, n);
    const double *row = &grid->lhs[p][wave][DIAGONAL];
    for (int beyond = 1; beyond <= 2 && n + beyond <= grid->last; beyond++)
        for (int m = CARRIED[wave].first; m <= CARRIED[wave].last; m++)
            grid->rhs[p][m] -= row[beyond] * grid->rhs[line_point(line, n + beyond)][m];
}

/* Unrolled, each wave's range of components is a constant. */
static void solve_line(Grid *grid, Line line) {
    for (int n = 1; n <= grid->last; n++)
#pragma GCC unroll 3
        for (Wave wave = WITH_FLOW; wave < WAVES; wave++)
            eliminate(grid, line, wave, n);
    for (int n = grid->last; n >= 1; n--)
#pragma GCC unroll 3
        for (Wave wave = WITH_FLOW; wave < WAVES; wave++)
            substitute(grid, line, wave, n);
}

PHASE void x_solve(Grid *grid) {
    lhsx(grid);
#pragma omp parallel for
    for (int j = 1; j <= grid->last; j++)
        for (int k = 1; k <= grid->last; k++)
            solve_line(grid, line_along(grid, X, j, k));
    ninvr(grid);
}

PHASE void y_solve(Grid *grid) {
    lhsy(grid);
#pragma omp parallel for
    for (int i = 1; i <= grid->last; i++)
        for (int k = 1; k <= grid->last; k++)
            solve_line(grid, line_along(grid, Y, i, k));
    pinvr(grid);
}

PHASE void z_solve(Grid *grid) {
    lhsz(grid);
#pragma omp parallel for
    for (int i = 1; i <= grid->last; i++)
        for (int j = 1; j <= grid->last; j++)
            solve_line(grid, line_along(grid, Z, i, j));
    tzetar(grid);
}
