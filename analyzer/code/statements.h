/* The loop statements of the source files, by line. */
#pragma once

#include "common/experiment/experiment.h"

/* Deeper statements are left out, and deeper machine loops count as the one around them. */
enum { MAX_LOOP_DEPTH = 64 };

typedef struct Statement {
    LoopStatement is;
    const struct Statement *outer;
    unsigned depth;
} Statement;

typedef struct {
    const Experiment *experiment;
    Statement *all;
    size_t count;
} Statements;

Statements statements_new(const Experiment *experiment);
void statements_clear(Statements *statements);

/* These give only statements within the site's function, which may itself be written in a loop as
 * a lambda or an OpenMP region is; or null. The first is the innermost that holds the line. */
const Statement *statement_at(const Statements *statements, const Site *site);
const Statement *statement_around(const Statements *statements, const Site *site,
                                  const Statement *inner);
