/* An MPI and OpenMP job in which rank 1 has more to do, unless there is an argument. */
#include <mpi.h>

#include "tests/programs/spin.h"

KEEP static void relax(double seconds) {
#pragma omp parallel num_threads(2)
    SPIN(seconds);
}

KEEP static void refine(void) {
    SPIN(0.08);
}

int main(int argc, char **argv) {
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 8; step++) {
        relax(0.02);
        if (rank == 1 && argc == 1)
            refine();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
