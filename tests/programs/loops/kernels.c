/* Loops of many shapes. The comment on each hot one says what a report must show of it: its depth,
 * its stride (with `?` if that may be left open), and hints that it must, or with `-` must not,
 * have. */
#include <stdatomic.h>
#include <stdlib.h>

#include "tests/programs/spin.h"

enum { N = 200, CELLS = N * N };

typedef struct {
    double x, y, z;
} Point;

typedef struct Body {
    double mass, rest[14];
    struct Body *next;
} Body;

double a[CELLS], b[CELLS], c[CELLS], fixed[N][N];
float narrow[CELLS];
static int indexes[CELLS];
unsigned char bytes[CELLS];
Point points[CELLS];
static Body bodies[CELLS / 10];
static atomic_long counter;
static volatile double sink;

static KEEP void ijk(int n, const double *x, const double *y, double *product) {
    for (int i = 0; i < n; i++)       /* depth 1 */
        for (int j = 0; j < n; j++) { /* depth 2 */
            double sum = 0;
            for (int k = 0; k < n; k++) /* depth 3 stride 1600 strided */
                sum += x[i * n + k] * y[k * n + j];
            product[i * n + j] = sum;
        }
}

static KEEP void ikj(int n, const double *x, const double *y, double *restrict product) {
    for (int i = 0; i < n; i++)         /* depth 1 */
        for (int k = 0; k < n; k++)     /* depth 2 */
            for (int j = 0; j < n; j++) /* depth 3 stride 8 -strided */
                product[i * n + j] += x[i * n + k] * y[k * n + j];
}

static KEEP void column_of_fixed_size(int column) {
    double sum = 0;
    for (int i = 0; i < N; i++) /* depth 1 stride 1600 strided */
        sum += fixed[i][column];
    sink = sum;
}

static KEEP void every_nth(int n, long step, const double *x) {
    double sum = 0;
    for (int i = 0; i < n; i++) /* depth 1 stride 136 strided */
        sum += x[i * step];
    sink = sum;
}

static KEEP void downwards(int n, double *x) {
    for (int i = n - 2; i >= 0; i--) /* depth 1 stride -8 scalar */
        x[i] = x[i] * 0.5 + x[i + 1];
}

static KEEP void stencil(int n, const double *x, double *restrict y) {
    for (int i = 1; i < n - 1; i++) /* depth 1 stride 8 */
        y[i] = x[i - 1] + x[i] + x[i + 1];
}

static KEEP void fixed_length(void) {
    for (int i = 0; i < 1024; i++) /* depth 1 stride 4 -scalar */
        narrow[i] = narrow[i] * 0.5f + 1;
}

static KEEP void widen(int n, const float *x, double *y) {
    for (int i = 0; i < n; i++) /* depth 1 stride 8? */
        y[i] = x[i] * 3.0;
}

static KEEP void sum_bytes(int n, const unsigned char *x) {
    unsigned sum = 0;
    for (int i = 0; i < n; i++) /* depth 1 stride 1? */
        sum += x[i];
    sink = sum;
}

static KEEP void fields(int n, const Point *p) {
    double sum = 0;
    for (int i = 0; i < n; i++) /* depth 1 stride 24? */
        sum += p[i].x * p[i].y + p[i].z;
    sink = sum;
}

static KEEP void one_field(int n, const Body *body) {
    double sum = 0;
    for (int i = 0; i < n; i++) /* depth 1 stride 128 strided */
        sum += body[i].mass;
    sink = sum;
}

static KEEP void chase(const Body *body) {
    double sum = 0;
    while (body) { /* depth 1 stride none */
        sum += body->mass;
        body = body->next;
    }
    sink = sum;
}

static KEEP void divide(int n, const int *x) {
    int sum = 0;
    for (int i = 0; i < n; i++) /* depth 1 stride 4 division */
        sum += n / (x[i] + 1);
    sink = sum;
}

static KEEP void count_atomically(int n) {
    for (int i = 0; i < n; i++) /* depth 1 atomic */
        counter++;
}

static KEEP double callee(double x) {
    sink = x;
    return x + 1;
}

static KEEP void call(int n, double *x) {
    for (int i = 0; i < n; i++) /* depth 1 stride 8 call */
        x[i] = callee(x[i]);
}

static KEEP void interpret(int n, const int *code) {
    unsigned state = 1;
    for (int i = 0; i < n; i++) { /* depth 1 stride 4 */
        switch (code[i] % 8) {
        case 0:
            state *= 3;
            break;
        case 1:
            state ^= 77;
            break;
        case 2:
            sink = state;
            continue;
        case 3:
            state >>= 1;
            break;
        case 4:
            state += i;
            break;
        case 5:
            state = ~state;
            break;
        case -7:
            abort();
        default:
            state++;
        }
        state += 5;
    }
    sink = state;
}

static KEEP void without_condition(const int *x) {
    unsigned state = 1;
    for (;;) { /* depth 1 stride 4 */
        state = state * 31 + *x;
        sink = state;
        if (*x++ == CELLS - 1)
            break;
    }
}

static KEEP void tested_at_the_end(const int *x) {
    unsigned state = 1;
    do { /* depth 1 stride 4 */
        state = state * 31 + *x;
        sink = state;
    } while (*x++ != CELLS - 1);
}

static inline __attribute__((always_inline)) double row_sum(int n, const double *row) {
    double sum = 0;
    for (int j = 0; j < n; j++) /* depth 1 stride 8 */
        sum += row[j] * row[j];
    return sum;
}

static KEEP void inlining(int n, const double *x) {
    for (int i = 0; i < n; i++) /* depth 1 */
        sink = row_sum(n, x + i * n);
}

static KEEP void shared_in_chunks(int n, const double *x, double *y) {
#pragma omp parallel for schedule(dynamic, 50) num_threads(1)
    for (int i = 0; i < n; i++) { /* depth 1 */
#pragma omp simd
        for (int j = 0; j < n; j++) /* depth 2 stride 8 -scalar */
            y[i * n + j] = x[i * n + j] * 3 + 1;
    }
}

static KEEP void shared_evenly(int n, const double *x, double *y) {
#pragma omp parallel for num_threads(1)
    for (int i = 0; i < n; i++) { /* depth 1 stride 8 */
        double twice = 2 * x[i];
        y[i] = twice * twice + 1;
    }
}

/* Sizes are read from here, so that the compiler cannot build them in. */
static volatile int size = N, cells = CELLS, seventeen = 17;

#define REPEAT(work)                                                    \
    for (double end = thread_seconds() + 0.06; thread_seconds() < end;) \
    work
#define REPEAT_SHORT(work) REPEAT(for (int turn = 0; turn < 500; turn++) work)

int main(void) {
    for (int i = 0; i < CELLS; i++)
        indexes[i] = i;
    for (int i = 1; i < CELLS / 10; i++)
        bodies[i - 1].next = &bodies[i];
    REPEAT(ijk(size, a, b, c));
    REPEAT(ikj(size, a, b, c));
    REPEAT_SHORT (column_of_fixed_size(seventeen))
        ;
    REPEAT_SHORT (every_nth(cells / seventeen, seventeen, a))
        ;
    REPEAT(downwards(cells, a));
    REPEAT(stencil(cells, a, b));
    REPEAT_SHORT (fixed_length())
        ;
    REPEAT(widen(cells, narrow, a));
    REPEAT(sum_bytes(cells, bytes));
    REPEAT(fields(cells, points));
    REPEAT_SHORT (one_field(cells / 10, bodies))
        ;
    REPEAT_SHORT (chase(bodies))
        ;
    REPEAT(divide(cells, indexes));
    REPEAT(count_atomically(cells));
    REPEAT(call(cells, a));
    REPEAT(interpret(cells, indexes));
    REPEAT(without_condition(indexes));
    REPEAT(tested_at_the_end(indexes));
    REPEAT(inlining(size, a));
    REPEAT(shared_in_chunks(size, a, b));
    REPEAT(shared_evenly(cells, a, b));
    return 0;
}
