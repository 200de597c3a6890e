/* Leaves out the parts of a demangled C++ or Rust name that matter least. */
#pragma once

typedef struct {
    unsigned template_depth; /* template arguments nested deeper than this are left out */
    bool parameters;         /* are kept, with the return type and the qualifiers after them */
    const char *mark;        /* stands between the brackets; with null, they are left out too */
} Elision;

/* Free the result. */
char *name_elide(const char *name, Elision elision);

/* The name as a programmer would say it: `std::vector::push_back`. Free it. */
static inline char *name_bare(const char *name) {
    return name_elide(name, (Elision){});
}

/* What follows the first `::` outside all brackets, or null. */
const char *name_after_scope(const char *name);
