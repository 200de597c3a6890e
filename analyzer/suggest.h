/* Finds the word that a user probably meant. Start from `Suggestion s = {.typed = word}`. */
#pragma once

#include <glib.h>

typedef struct {
    const char *typed;
    const char *nearest; /* null while no candidate is close */
    unsigned distance;
} Suggestion;

/* Borrows the candidate. */
void suggestion_consider(Suggestion *suggestion, const char *candidate);
/* "; did you mean 'NEAREST'?", or "" if nothing was close. Free it. */
char *suggestion_text(const Suggestion *suggestion);

/* The index of `typed` among `choices`, which end with null; or -1, with a usage error that says
 * what `option` takes. */
int find_choice(const char *option, const char *typed, const char *const *choices, GError **error);
