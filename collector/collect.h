/* One collection from start to end: the program, a source, the recorder and the file. */
#pragma once

#include <glib.h>

#include "collector/options.h"

/* Gives the exit status: the program's, or 0 after an attach. Sets `error` only if the program did
 * not start. Speaks on standard error, gives up standard input and output, and blocks signals, so
 * it is the last thing that a process does. */
int collect_run(const CollectOptions *options, GError **error);
