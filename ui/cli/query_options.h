/* Puts the options of a query on a command line. */
#pragma once

#include "analyzer/query.h"

/* Adds the filters, and those other options that `names` lists (all, with null). They fill `query`.
 * It makes the context's main group, so call it before adding entries to that. */
void add_query_options(GOptionContext *context, Query *query, const char *const *names);
/* Adds -i, which fills `files`. */
void add_input_option(GOptionContext *context, char ***files);

/* Parses the command line. The arguments that remain go to `words`, to be freed; but those that
 * name files join `files`, if that is given. */
bool parse_command_line(GOptionContext *context, int argc, char **argv, char ***words,
                        char ***files, GError **error);
