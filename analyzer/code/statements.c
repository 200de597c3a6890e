#include "analyzer/code/statements.h"

#include "common/arithmetic.h"

static uint64_t position(Id file, uint32_t line) {
    return (uint64_t)file << 32 | line;
}

static uint64_t start_of(const Statement *statement) {
    return position(statement->is.file, statement->is.first_line);
}

static uint64_t end_of(const Statement *statement) {
    return position(statement->is.file, statement->is.last_line);
}

static int compare_starts(const void *a, const void *b) {
    return ORDER(start_of(a), start_of(b));
}

Statements statements_new(const Experiment *experiment) {
    size_t count = experiment->loop_statements.count - 1;
    Statements statements = {experiment, .all = g_new0(Statement, count + 1)};
    for (size_t i = 0; i < count; i++)
        statements.all[i].is = experiment->loop_statements.at[i + 1];
    qsort(statements.all, count, sizeof *statements.all, compare_starts);

    const Statement *outer = nullptr;
    for (size_t i = 0; i < count; i++) {
        Statement next = statements.all[i];
        while (outer && end_of(outer) < end_of(&next))
            outer = outer->outer;
        next.outer = outer;
        next.depth = outer ? outer->depth + 1 : 1;
        if (next.depth <= MAX_LOOP_DEPTH) {
            statements.all[statements.count] = next;
            outer = &statements.all[statements.count++];
        }
    }
    return statements;
}

void statements_clear(Statements *statements) {
    g_free(statements->all);
}

static const Statement *within_function(const Statements *statements, const Site *site,
                                        const Statement *statement) {
    const Function *function = &statements->experiment->functions.at[site->function];
    return statement && function->file == site->file && statement->is.line < function->line
               ? nullptr
               : statement;
}

const Statement *statement_at(const Statements *statements, const Site *site) {
    uint64_t wanted = position(site->file, site->line);
    const Statement *found = statements->all;
    for (size_t count = statements->count; count > 1; count -= count / 2)
        found += start_of(&found[count / 2]) <= wanted ? count / 2 : 0;
    if (!statements->count || !site->line || start_of(found) > wanted)
        return nullptr;
    while (found && end_of(found) < wanted)
        found = found->outer;
    return within_function(statements, site, found);
}

const Statement *statement_around(const Statements *statements, const Site *site,
                                  const Statement *inner) {
    return within_function(statements, site, inner->outer);
}
