/* Two threads count, each in a counter of its own, and yet slow each other down.
 *
 * Cores keep memory coherent by whole cachelines. In `slow` both counters lie in one line, which
 * must travel to a core before each of its writes. In `fixed` each counter has a line to itself. */
#include <omp.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CACHELINE_BYTES = 64, DEFAULT_MILLIONS = 100, MAX_MILLIONS = 1000000 };

struct Tally {
    atomic_long hits;
    atomic_long misses;
};

struct PaddedTally {
    alignas(CACHELINE_BYTES) atomic_long hits;
    alignas(CACHELINE_BYTES) atomic_long misses;
};

/* Aligned, so that the linker cannot cure it by placing it across two lines. */
alignas(CACHELINE_BYTES) struct Tally tally;
struct PaddedTally padded_tally;

static void count_hits(atomic_long *hits, long events) {
    for (long event = 0; event < events; event++)
        *hits += 1;
}

static void count_misses(atomic_long *misses, long events) {
    for (long event = 0; event < events; event++)
        *misses += 1;
}

static void count_both(atomic_long *hits, atomic_long *misses, long events) {
#pragma omp parallel for num_threads(2) schedule(static)
    for (int job = 0; job < 2; job++)
        if (job == 0)
            count_hits(hits, events);
        else
            count_misses(misses, events);
}

static int usage(void) {
    fprintf(stderr,
            "usage: false_sharing VARIANT [MILLIONS]\n"
            "  VARIANT   slow or fixed\n"
            "  MILLIONS  how far each thread counts, from 1 to %d (default %d)\n",
            MAX_MILLIONS, DEFAULT_MILLIONS);
    return 2;
}

int main(int argc, char **argv) {
    char *rest = "";
    long millions = argc > 2 ? strtol(argv[2], &rest, 10) : DEFAULT_MILLIONS;
    if (argc < 2 || argc > 3 || *rest || millions < 1 || millions > MAX_MILLIONS)
        return usage();
    bool fixed = strcmp(argv[1], "fixed") == 0;
    if (!fixed && strcmp(argv[1], "slow") != 0)
        return usage();

    atomic_long *hits = fixed ? &padded_tally.hits : &tally.hits;
    atomic_long *misses = fixed ? &padded_tally.misses : &tally.misses;
    double start = omp_get_wtime();
    count_both(hits, misses, millions * 1000000);
    printf("false_sharing %s  %ld hits  %ld misses  %.3f s\n", argv[1], atomic_load(hits),
           atomic_load(misses), omp_get_wtime() - start);
    return 0;
}
