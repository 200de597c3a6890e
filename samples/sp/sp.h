/* SP relaxes a five-component flow on the unit cube towards a known steady state. Each time step
 * solves scalar pentadiagonal systems along the grid lines of x, then y, then z. The problem, its
 * constants and its reference values are those of the NAS Parallel Benchmarks (NASA Ames Research
 * Center).
 *
 *     main.c       the command line and the time step
 *     problem.c    the exact solution, the initial condition and the forcing
 *     rhs.c        the spatial operator
 *     lhs.c        the matrices: the only place where the two variants differ
 *     solve.c      elimination along lines
 *     pointwise.c  the changes of variables between the solves, and the update
 *     verify.c     the problem classes and their reference norms */
#pragma once

#include <stdbool.h>

/* Keeps a phase in call stacks: an optimiser would inline it, or turn its last call into a jump. */
#ifdef __clang__
#define PHASE __attribute__((noinline, disable_tail_calls))
#else
#define PHASE __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#define GAMMA 1.4    /* ratio of specific heats */
#define MU 0.1       /* viscosity */
#define KAPPA 1.96   /* heat conduction, relative to viscosity */
#define EPSILON 0.25 /* fourth-order dissipation */

enum { MAX_SIZE = 102, MAX_POINTS = MAX_SIZE * MAX_SIZE * MAX_SIZE };

typedef enum { X, Y, Z, AXES } Axis;

/* The components of the state. The momentum along an axis is MOMENTUM + axis. */
enum { DENSITY, MOMENTUM, ENERGY = MOMENTUM + AXES, COMPONENTS };

/* Each line has a matrix for each speed at which waves travel: v, v + c and v - c. */
typedef enum { WITH_FLOW, DOWNSTREAM, UPSTREAM, WAVES } Wave;

/* A matrix row holds the columns from two before its own to two after, at DIAGONAL + offset. */
enum { DIAGONAL = 2, BANDS = 5 };

typedef enum { INITIAL, TUNED } Variant;

typedef struct {
    const char *name;
    int size; /* points along each axis */
    int steps;
    double dt;
    double residual[COMPONENTS], error[COMPONENTS]; /* the norms after the last step */
} Class;

/* Fields are indexed by point_at(), so a small class touches only the start of each. */
typedef struct {
    Variant variant;
    int size;
    int last; /* interior indices run from 1 to this */
    double dt;

    double u[MAX_POINTS][COMPONENTS];
    double forcing[MAX_POINTS][COMPONENTS];
    double rhs[MAX_POINTS][COMPONENTS]; /* each phase's input and output; zero on the boundary */
    double lhs[MAX_POINTS][WAVES][BANDS];

    /* Derived from u at the start of each step. */
    double inverse_density[MAX_POINTS];
    double velocity[AXES][MAX_POINTS];
    double kinetic[MAX_POINTS]; /* energy per unit mass */
    double pressure[MAX_POINTS];
    double sound_speed[MAX_POINTS];
} Grid;

/* The points first + n * stride, for n from 0 to size - 1. */
typedef struct {
    Axis axis;
    int first, stride;
} Line;

static inline int point_at(const Grid *grid, int i, int j, int k) {
    return (i * grid->size + j) * grid->size + k;
}

/* The line along an axis at the other two indices, given in the order x, y, z. */
static inline Line line_along(const Grid *grid, Axis axis, int outer, int inner) {
    if (axis == X)
        return (Line){X, point_at(grid, 0, outer, inner), point_at(grid, 1, 0, 0)};
    if (axis == Y)
        return (Line){Y, point_at(grid, outer, 0, inner), point_at(grid, 0, 1, 0)};
    return (Line){Z, point_at(grid, outer, inner, 0), point_at(grid, 0, 0, 1)};
}

static inline int line_point(Line line, int n) {
    return line.first + n * line.stride;
}

/* The inverse of the distance between neighbouring points. */
static inline double inverse_spacing(const Grid *grid) {
    return grid->size - 1;
}

static inline double second_order_damping(Axis axis) {
    return axis == Z ? 1.0 : 0.75;
}

/* The weight of index n + offset in the dissipation at n. Only interior points take part. */
static inline double dissipation_weight(const Grid *grid, int n, int offset) {
    static const double stencil[BANDS] = {1, -4, 6, -4, 1};
    if (offset == 0 && (n == 1 || n == grid->last))
        return EPSILON * 5;
    return EPSILON * stencil[DIAGONAL + offset];
}

/* problem.c */
void exact_solution(const Grid *grid, int i, int j, int k, double u[COMPONENTS]);
void set_up_problem(Grid *grid, const Class *class, Variant variant);

/* rhs.c */
void compute_rhs(Grid *grid);

/* lhs.c */
void lhsx(Grid *grid);
void lhsy(Grid *grid);
void lhsz(Grid *grid);

/* solve.c */
void x_solve(Grid *grid);
void y_solve(Grid *grid);
void z_solve(Grid *grid);

/* pointwise.c */
void txinvr(Grid *grid);
void ninvr(Grid *grid);
void pinvr(Grid *grid);
void tzetar(Grid *grid);
void add(Grid *grid);

/* verify.c */
const Class *find_class(const char *name); /* NULL if there is none */
bool verify(Grid *grid, const Class *class);
