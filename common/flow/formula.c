#include "common/flow/formula.h"

#include <string.h>

struct Formulas {
    GPtrArray *all;
    GHashTable *ids; /* by a Formula, of which a symbol's terms do not count */
};

static size_t key_size(const Formula *formula) {
    return formula->kind == FORMULA_SUM ? sizeof *formula : offsetof(Formula, constant);
}

static guint hash_formula(const void *key) {
    const Formula *formula = key;
    uint64_t hash = (formula->constant * 31 + formula->left) * 8191 + formula->right;
    for (uint32_t i = 0; formula->kind == FORMULA_SUM && i < formula->term_count; i++)
        hash = (hash * 8191 + formula->terms[i].symbol) * 31 + formula->terms[i].factor;
    return hash ^ hash >> 32;
}

static gboolean formulas_equal(const void *a, const void *b) {
    return memcmp(a, b, MIN(key_size(a), key_size(b))) == 0;
}

static FormulaId intern(Formulas *formulas, const Formula *formula) {
    FormulaId id = GPOINTER_TO_UINT(g_hash_table_lookup(formulas->ids, formula));
    if (id)
        return id;
    id = formulas->all->len;
    Formula *copy = g_memdup2(formula, sizeof *formula);
    if (copy->kind != FORMULA_SUM)
        copy->terms[0] = (Term){.factor = 1, .symbol = id};
    g_ptr_array_add(formulas->all, copy);
    g_hash_table_insert(formulas->ids, copy, GUINT_TO_POINTER(id));
    return id;
}

Formulas *formulas_new(void) {
    Formulas *formulas = g_new(Formulas, 1);
    formulas->all = g_ptr_array_new_with_free_func(g_free);
    formulas->ids = g_hash_table_new(hash_formula, formulas_equal);
    g_ptr_array_add(formulas->all, g_new0(Formula, 1));
    formula_constant(formulas, 0);
    return formulas;
}

void formulas_free(Formulas *formulas) {
    if (!formulas)
        return;
    g_hash_table_unref(formulas->ids);
    g_ptr_array_unref(formulas->all);
    g_free(formulas);
}

uint32_t formulas_count(const Formulas *formulas) {
    return formulas->all->len;
}

const Formula *formula_at(const Formulas *formulas, FormulaId id) {
    return formulas->all->pdata[id];
}

FormulaId formula_constant(Formulas *formulas, uint64_t value) {
    return intern(formulas, &(Formula){.constant = value});
}

FormulaId formula_symbol(Formulas *formulas, FormulaKind kind, uint32_t left, uint32_t right) {
    if (kind != FORMULA_START && left == FORMULA_UNKNOWN)
        return FORMULA_UNKNOWN;
    return intern(formulas,
                  &(Formula){.kind = kind, .term_count = 1, .left = left, .right = right});
}

FormulaId formula_add(Formulas *formulas, FormulaId a, FormulaId b, uint64_t factor) {
    if (a == FORMULA_UNKNOWN || b == FORMULA_UNKNOWN)
        return FORMULA_UNKNOWN;
    const Formula *left = formula_at(formulas, a), *right = formula_at(formulas, b);
    Formula sum = {.constant = left->constant + right->constant * factor};
    for (uint32_t i = 0, j = 0; i < left->term_count || j < right->term_count;) {
        Term term = {.symbol = MIN(i < left->term_count ? left->terms[i].symbol : UINT32_MAX,
                                   j < right->term_count ? right->terms[j].symbol : UINT32_MAX)};
        if (i < left->term_count && left->terms[i].symbol == term.symbol)
            term.factor += left->terms[i++].factor;
        if (j < right->term_count && right->terms[j].symbol == term.symbol)
            term.factor += right->terms[j++].factor * factor;
        if (term.factor && sum.term_count == MAX_TERMS)
            return FORMULA_UNKNOWN;
        if (term.factor)
            sum.terms[sum.term_count++] = term;
    }
    if (!sum.constant && sum.term_count == 1 && sum.terms[0].factor == 1)
        return sum.terms[0].symbol;
    return intern(formulas, &sum);
}

FormulaId formula_multiply(Formulas *formulas, FormulaId a, FormulaId b) {
    if (formula_is_constant(formulas, a))
        return formula_add(formulas, FORMULA_ZERO, b, formula_at(formulas, a)->constant);
    if (formula_is_constant(formulas, b))
        return formula_add(formulas, FORMULA_ZERO, a, formula_at(formulas, b)->constant);
    return formula_symbol(formulas, FORMULA_PRODUCT, MIN(a, b), MAX(a, b));
}
