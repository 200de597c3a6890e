/* SP's command line and its time step. sp.h describes the program. */
#include "sp.h"

#include <omp.h>
#include <stdio.h>
#include <string.h>

/* One implicit step, factored into a solve along each axis. */
PHASE static void time_step(Grid *grid) {
    compute_rhs(grid);
    txinvr(grid);
    x_solve(grid);
    y_solve(grid);
    z_solve(grid);
    add(grid);
}

static int usage(void) {
    fputs("usage: sp CLASS VARIANT\n"
          "  CLASS    S, W, A or B: a grid of 12, 36, 64 or 102 points a side\n"
          "  VARIANT  initial, whose parallel loops are too small, or tuned\n",
          stderr);
    return 2;
}

int main(int argc, char **argv) {
    const Class *class = argc == 3 ? find_class(argv[1]) : NULL;
    if (!class)
        return usage();
    bool tuned = strcmp(argv[2], "tuned") == 0;
    if (!tuned && strcmp(argv[2], "initial") != 0)
        return usage();

    /* Static, so that a profile can name its fields from the debug information alone. */
    static Grid grid;
    set_up_problem(&grid, class, tuned ? TUNED : INITIAL);

    double start = omp_get_wtime();
    for (int step = 0; step < class->steps; step++)
        time_step(&grid);
    double seconds = omp_get_wtime() - start;

    bool verified = verify(&grid, class);
    printf("sp %s %s  threads = %d  %.3f s  %s\n", class->name, argv[2], omp_get_max_threads(),
           seconds, verified ? "verified" : "NOT VERIFIED");
    return verified ? 0 : 1;
}
