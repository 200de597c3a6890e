/* Tells the program's own code from the libraries under it, so that a cost in malloc(), a lock or
 * an inlined std::vector is charged to a line that the user can change. */
#pragma once

#include "common/experiment/experiment.h"

typedef struct OwnCode OwnCode;

/* Borrows `experiment`, whose code must be named. Takes time linear in its stacks and sites. */
OwnCode *own_code_new(const Experiment *experiment);
void own_code_free(OwnCode *own);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OwnCode, own_code_free)

/* The Site (function, file and line) of the stack's innermost own frame, inlined ones included.
 * Without one, that of its innermost frame in an installed library other than the language's or
 * the threads' runtime; failing that too, its innermost. 0 for a stack without frames. */
Id own_code_site(const OwnCode *own, Id stack);
