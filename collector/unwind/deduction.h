/* Deduces the rules of a function that has no unwind information, as the assembly kernels of BLAS
 * libraries have none. It works backwards from each return, where the rule is known, and keeps the
 * result only if all paths agree and lead to what a call leaves at the function's entry. */
#pragma once

#include "collector/unwind/rules.h"

typedef struct Deductions Deductions;

Deductions *deductions_new(void);
void deductions_free(Deductions *deductions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Deductions, deductions_free)

/* Fills in the terms of `rule`, which has its binary and address, and room for every register.
 * False if the code does not prove them. */
bool deductions_fill(Deductions *deductions, Rule *rule);
