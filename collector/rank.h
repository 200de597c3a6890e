/* This process's place in an MPI job, from what its launcher put in the environment. */
#pragma once

#include <stdint.h>

/* NO_RANK outside a job. */
int rank_number(void);
/* How many ranks share this machine; 1 if that is unknown. */
unsigned rank_neighbours(void);
/* A number that all ranks of this job arrive at, and no other job's. */
uint64_t rank_group(void);
