/* Builds the pentadiagonal matrices of every line along an axis.
 *
 * A line takes two passes: one fills a scratch row, and the next reads each point's neighbours
 * from it. The variants differ only in which loop the threads share.
 *
 * `initial` has the classic flaw. Its threads share one scratch row, so they must all work on the
 * same line: `omp for` stands on the innermost loops, and each of those ends in a barrier after a
 * few dozen points. `tuned` gives each thread a scratch row and whole planes of lines to itself.
 *
 * The three functions are written out, so that each has source lines of its own in a profile. */
#include "sp.h"

#include <assert.h>

typedef struct {
    double velocity[MAX_SIZE]; /* along the line */
    double sound_speed[MAX_SIZE];
    double diffusion[MAX_SIZE];
} Scratch;

static inline void fill_scratch(const Grid *grid, Line line, int n, Scratch *scratch) {
    int p = line_point(line, n);
    scratch->velocity[n] = grid->velocity[line.axis][p];
    scratch->sound_speed[n] = grid->sound_speed[p];
    scratch->diffusion[n] = second_order_damping(line.axis) + KAPPA * MU * grid->inverse_density[p];
}

static inline double wave_speed(const Scratch *scratch, Wave wave, int n) {
    static const double sound_direction[WAVES] = {[DOWNSTREAM] = 1, [UPSTREAM] = -1};
    return scratch->velocity[n] + sound_direction[wave] * scratch->sound_speed[n];
}

/* Row n of the line's three matrices. Reads the scratch row at n - 1, n and n + 1. */
static inline void fill_rows(Grid *grid, Line line, int n, const Scratch *scratch) {
    double dt = grid->dt;
    double convection = dt * inverse_spacing(grid) / 2;
    double diffusion = dt * inverse_spacing(grid) * inverse_spacing(grid);
    for (Wave wave = WITH_FLOW; wave < WAVES; wave++) {
        double *row = &grid->lhs[line_point(line, n)][wave][DIAGONAL];
        row[-2] = dt * dissipation_weight(grid, n, -2);
        row[-1] = dt * dissipation_weight(grid, n, -1) - diffusion * scratch->diffusion[n - 1] -
                  convection * wave_speed(scratch, wave, n - 1);
        row[0] = 1 + dt * dissipation_weight(grid, n, 0) + 2 * diffusion * scratch->diffusion[n];
        row[1] = dt * dissipation_weight(grid, n, 1) - diffusion * scratch->diffusion[n + 1] +
                 convection * wave_speed(scratch, wave, n + 1);
        row[2] = dt * dissipation_weight(grid, n, 2);
    }
}

/* Both passes by one thread, with a scratch row of its own. */
static void build_line(Grid *grid, Line line) {
    Scratch scratch;
    int size = grid->size;
    assert(size >= 3 && size <= MAX_SIZE);
    for (int n = 0; n < size; n++)
        fill_scratch(grid, line, n, &scratch);
    for (int n = 1; n < size - 1; n++)
        fill_rows(grid, line, n, &scratch);
}

PHASE void lhsx(Grid *grid) {
    if (grid->variant == INITIAL) {
        static Scratch shared_scratch;
#pragma omp parallel
        for (int j = 1; j <= grid->last; j++)
            for (int k = 1; k <= grid->last; k++) {
                Line line = line_along(grid, X, j, k);
#pragma omp for
                for (int i = 0; i < grid->size; i++)
                    fill_scratch(grid, line, i, &shared_scratch);
#pragma omp for
                for (int i = 1; i <= grid->last; i++)
                    fill_rows(grid, line, i, &shared_scratch);
            }
    } else {
#pragma omp parallel for
        for (int j = 1; j <= grid->last; j++)
            for (int k = 1; k <= grid->last; k++)
                build_line(grid, line_along(grid, X, j, k));
    }
}

PHASE void lhsy(Grid *grid) {
    if (grid->variant == INITIAL) {
        static Scratch shared_scratch;
#pragma omp parallel
        for (int i = 1; i <= grid->last; i++)
            for (int k = 1; k <= grid->last; k++) {
                Line line = line_along(grid, Y, i, k);
#pragma omp for
                for (int j = 0; j < grid->size; j++)
                    fill_scratch(grid, line, j, &shared_scratch);
#pragma omp for
                for (int j = 1; j <= grid->last; j++)
                    fill_rows(grid, line, j, &shared_scratch);
            }
    } else {
#pragma omp parallel for
        for (int i = 1; i <= grid->last; i++)
            for (int k = 1; k <= grid->last; k++)
                build_line(grid, line_along(grid, Y, i, k));
    }
}

PHASE void lhsz(Grid *grid) {
    if (grid->variant == INITIAL) {
        static Scratch shared_scratch;
#pragma omp parallel
        for (int i = 1; i <= grid->last; i++)
            for (int j = 1; j <= grid->last; j++) {
                Line line = line_along(grid, Z, i, j);
#pragma omp for
                for (int k = 0; k < grid->size; k++)
                    fill_scratch(grid, line, k, &shared_scratch);
#pragma omp for
                for (int k = 1; k <= grid->last; k++)
                    fill_rows(grid, line, k, &shared_scratch);
            }
    } else {
#pragma omp parallel for
        for (int i = 1; i <= grid->last; i++)
            for (int j = 1; j <= grid->last; j++)
                build_line(grid, line_along(grid, Z, i, j));
    }
}
