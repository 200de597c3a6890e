/* Integer values within one turn of a loop, as sums of multiples of symbols. Equal formulas have
 * the same number. Arithmetic wraps around, as the machine's does. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef uint32_t FormulaId;
enum { FORMULA_UNKNOWN, FORMULA_ZERO }; /* whatever is computed from the unknown is unknown */
enum { MAX_TERMS = 5 };

typedef enum {
    FORMULA_SUM,
    FORMULA_START,   /* what place `left` holds when the turn begins, read in `right` bytes */
    FORMULA_PRODUCT, /* of the formulas `left` and `right` */
    FORMULA_LOAD,    /* what lies at the address `left` */
    FORMULA_OPAQUE,  /* what instruction `right` makes of the formula `left` alone */
} FormulaKind;

typedef struct {
    uint64_t factor;
    uint64_t symbol; /* the FormulaId of anything but a sum */
} Term;

/* Operands have lower numbers than the formulas that use them. There is no padding. */
typedef struct {
    uint32_t kind, term_count, left, right;
    uint64_t constant;
    Term terms[MAX_TERMS];
} Formula;

typedef struct Formulas Formulas;

Formulas *formulas_new(void);
void formulas_free(Formulas *formulas);
uint32_t formulas_count(const Formulas *formulas);
/* A symbol too is given as a sum, of itself alone. Valid for as long as `formulas`. */
const Formula *formula_at(const Formulas *formulas, FormulaId id);

FormulaId formula_constant(Formulas *formulas, uint64_t value);
FormulaId formula_symbol(Formulas *formulas, FormulaKind kind, uint32_t left, uint32_t right);
/* a + b * factor */
FormulaId formula_add(Formulas *formulas, FormulaId a, FormulaId b, uint64_t factor);
FormulaId formula_multiply(Formulas *formulas, FormulaId a, FormulaId b);

static inline bool formula_is_constant(const Formulas *formulas, FormulaId id) {
    return id != FORMULA_UNKNOWN && !formula_at(formulas, id)->term_count;
}
