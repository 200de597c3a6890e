/* Four ways to compute the matrix product C = A B. They do the same arithmetic, and differ in how
 * many threads share it and in the order in which they walk memory. */
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_N = 1400,
    MAX_N = 20000,
    CACHELINE_BYTES = 64,
    CACHELINE_CELLS = CACHELINE_BYTES / sizeof(double),
    TILE = 16 * CACHELINE_CELLS,
};

/* Every row starts on a cacheline. So does every row of a tile, and threads that write different
 * rows or tiles never write the same line. */
typedef struct {
    int n;
    size_t row_cells;
    double *cells;
} Matrix;

#define AT(matrix, i, j) (matrix).cells[(matrix).row_cells * (i) + (j)]
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))

/* The textbook order. The inner loop walks down a column of B: a new cacheline at every step. */
static void multiply_serial(Matrix a, Matrix b, Matrix c) {
    for (int i = 0; i < c.n; i++)
        for (int j = 0; j < c.n; j++) {
            double sum = 0;
            for (int k = 0; k < c.n; k++)
                sum += AT(a, i, k) * AT(b, k, j);
            AT(c, i, j) = sum;
        }
}

/* The same loops, with the rows of C divided among threads. */
static void multiply_ijk(Matrix a, Matrix b, Matrix c) {
#pragma omp parallel for
    for (int i = 0; i < c.n; i++)
        for (int j = 0; j < c.n; j++) {
            double sum = 0;
            for (int k = 0; k < c.n; k++)
                sum += AT(a, i, k) * AT(b, k, j);
            AT(c, i, j) = sum;
        }
}

/* With the inner loops swapped, the innermost walks along rows, and can use vectors. */
static void multiply_ikj(Matrix a, Matrix b, Matrix c) {
#pragma omp parallel for
    for (int i = 0; i < c.n; i++)
        for (int k = 0; k < c.n; k++) {
            double factor = AT(a, i, k);
#pragma omp simd
            for (int j = 0; j < c.n; j++)
                AT(c, i, j) += factor * AT(b, k, j);
        }
}

/* Adds to the tile of C at (i0, j0) the product of A's tile at (i0, k0) and B's at (k0, j0). */
static void multiply_tile(Matrix a, Matrix b, Matrix c, int i0, int j0, int k0) {
    int i_end = SMALLER(i0 + TILE, c.n);
    int j_end = SMALLER(j0 + TILE, c.n);
    int k_end = SMALLER(k0 + TILE, c.n);
    for (int i = i0; i < i_end; i++)
        for (int k = k0; k < k_end; k++) {
            double factor = AT(a, i, k);
#pragma omp simd
            for (int j = j0; j < j_end; j++)
                AT(c, i, j) += factor * AT(b, k, j);
        }
}

/* ikj reads all of B for each row of C. A tile of B stays in the cache while it is reused. */
static void multiply_blocked(Matrix a, Matrix b, Matrix c) {
#pragma omp parallel for collapse(2)
    for (int i0 = 0; i0 < c.n; i0 += TILE)
        for (int j0 = 0; j0 < c.n; j0 += TILE)
            for (int k0 = 0; k0 < c.n; k0 += TILE)
                multiply_tile(a, b, c, i0, j0, k0);
}

typedef struct {
    const char *name;
    void (*multiply)(Matrix a, Matrix b, Matrix c); /* C starts as zero */
} Variant;

static const Variant VARIANTS[] = {
    {"serial", multiply_serial},
    {"ijk", multiply_ijk},
    {"ikj", multiply_ikj},
    {"blocked", multiply_blocked},
};
enum { VARIANT_COUNT = sizeof VARIANTS / sizeof *VARIANTS };

static Matrix matrix_new_zero(int n) {
    size_t row_cells = (size_t)(n + CACHELINE_CELLS - 1) / CACHELINE_CELLS * CACHELINE_CELLS;
    size_t bytes = n * row_cells * sizeof(double);
    double *cells = aligned_alloc(CACHELINE_BYTES, bytes);
    if (!cells) {
        perror("matmul");
        exit(1);
    }
    return (Matrix){n, row_cells, memset(cells, 0, bytes)};
}

/* Cells are small whole numbers, so that every sum is exact in whatever order it is taken. */
static Matrix matrix_new_random(int n, unsigned seed) {
    Matrix matrix = matrix_new_zero(n);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            seed = seed * 1664525 + 1013904223;
            AT(matrix, i, j) = seed >> 29;
        }
    return matrix;
}

/* With x = (1, 2, ... n), the sum of the cells of row i, each weighted by its x. */
static long weighted_row_sum(Matrix matrix, int i) {
    long sum = 0;
    for (int j = 0; j < matrix.n; j++)
        sum += (long)AT(matrix, i, j) * (j + 1);
    return sum;
}

/* Tests C x = A (B x). That takes n^2 steps to the product's n^3, so it hardly shows in a profile,
 * and it holds every variant to the same answer without running another. */
static bool is_product(Matrix a, Matrix b, Matrix c) {
    long bx[c.n];
    for (int k = 0; k < c.n; k++)
        bx[k] = weighted_row_sum(b, k);
    for (int i = 0; i < c.n; i++) {
        long abx = 0;
        for (int k = 0; k < c.n; k++)
            abx += (long)AT(a, i, k) * bx[k];
        if (abx != weighted_row_sum(c, i))
            return false;
    }
    return true;
}

static bool matrix_equal(Matrix a, Matrix b) {
    return memcmp(a.cells, b.cells, a.n * a.row_cells * sizeof(double)) == 0;
}

/* Runs each variant, and compares its product cell by cell with that of the one before. */
static bool run_variants(const Variant *variants, int count, int n) {
    Matrix a = matrix_new_random(n, 1), b = matrix_new_random(n, 2), previous = {0};
    bool all_correct = true;
    for (int v = 0; v < count; v++) {
        Matrix c = matrix_new_zero(n);
        double start = omp_get_wtime();
        variants[v].multiply(a, b, c);
        double seconds = omp_get_wtime() - start;

        bool correct = is_product(a, b, c) && (v == 0 || matrix_equal(c, previous));
        printf("matmul %-7s  n = %d  %.3f s  %.2f GFLOP/s  %s\n", variants[v].name, n, seconds,
               2e-9 * n * n * n / seconds, correct ? "correct" : "WRONG");
        all_correct &= correct;
        free(previous.cells);
        previous = c;
    }
    free(previous.cells);
    free(b.cells);
    free(a.cells);
    return all_correct;
}

static int usage(void) {
    fprintf(stderr,
            "usage: matmul VARIANT [N]\n"
            "  VARIANT  serial, ijk, ikj or blocked; all runs and compares the four\n"
            "  N        the order of the matrices, from 1 to %d (default %d)\n",
            MAX_N, DEFAULT_N);
    return 2;
}

int main(int argc, char **argv) {
    char *rest = "";
    long n = argc > 2 ? strtol(argv[2], &rest, 10) : DEFAULT_N;
    if (argc < 2 || argc > 3 || *rest || n < 1 || n > MAX_N)
        return usage();
    if (strcmp(argv[1], "all") == 0)
        return run_variants(VARIANTS, VARIANT_COUNT, n) ? 0 : 1;
    for (int v = 0; v < VARIANT_COUNT; v++)
        if (strcmp(argv[1], VARIANTS[v].name) == 0)
            return run_variants(&VARIANTS[v], 1, n) ? 0 : 1;
    return usage();
}
