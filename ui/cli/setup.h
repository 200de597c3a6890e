/* The settings of a collection, as typed on the command line or saved in `ptu.ini`. */
#pragma once

#include <glib.h>

#include "collector/options.h"

#define SETUP_FILE "ptu.ini"

/* Owned text, null where nothing was said. */
typedef struct {
    char *analysis, *rate, *delay, *duration, *folder, *output;
    char **command, **environment, **events;
} Setup;

void setup_clear(Setup *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Setup, setup_clear)

/* Fills what is still unsaid from the project `name` of the file at `path`. */
bool setup_add_project(Setup *setup, const char *path, const char *name, GError **error);

/* Gives the options, which borrow from `setup`. An analysis that is not built in is looked up in
 * the file at `path`. */
bool setup_resolve(Setup *setup, const char *path, CollectOptions *options, GError **error);
