/* Finds functions by the names that users type. */
#pragma once

#include "analyzer/profile.h"

/* Sets `matches[function]` for each function that `pattern` names, or fails with the nearest name.
 * The first of these that names any function counts: the name as reports show it, or the source
 * name, which takes in its OpenMP bodies; the name without parameters and template arguments, and
 * then without leading scopes; a glob. `@FILE`, `@FILE:LINE` or `@MODULE` after it narrows it. */
bool functions_match(const Profile *profile, const char *pattern, bool *matches, GError **error);

/* A pattern that names this function and, where that can be said, no namesake. Free it. */
char *function_pattern(const Profile *profile, Id function);
