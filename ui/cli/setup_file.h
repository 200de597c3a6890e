/* Reads one section of a `ptu.ini`. */
#pragma once

#include <glib.h>

/* The non-empty values of `[kind name]`, by lower-case key. Letter case does not matter in headings
 * and keys; a key outside `keys` is an error. */
GHashTable *setup_file_section(const char *path, const char *kind, const char *name,
                               const char *const *keys, GError **error);
