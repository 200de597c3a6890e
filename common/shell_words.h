/* Writes commands as a shell would read them back. */
#pragma once

#include <glib.h>

/* After a space unless it is the first, and in quotes if it needs them. */
void shell_append_word(GString *command, const char *word);
/* Of a list that ends with null. Free the result. */
char *shell_command(char *const *words);
