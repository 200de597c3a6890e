/* Rank 0 works while the others wait for it in MPI. */
#include <mpi.h>

#include "tests/programs/spin.h"

KEEP static void compute(int rank) {
    SPIN(rank ? 0.05 : 0.45);
}

KEEP static void exchange(void) {
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    compute(rank);
    exchange();
    MPI_Finalize();
}
