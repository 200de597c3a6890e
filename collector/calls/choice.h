/* Which modules and functions the user asked to have counted. */
#pragma once

#include "collector/binary/binary.h"
#include "collector/options.h"

typedef struct Choice Choice;

/* Borrows `options`. */
Choice *choice_new(const CollectOptions *options);
void choice_free(Choice *choice);

/* Without --module, every executable. */
bool choice_takes_module(Choice *choice, const char *path, bool program);
/* Leaves only the chosen functions in an array of Entry. */
void choice_filter(Choice *choice, Binary *binary, GArray *entries);
/* Adds a Note for each name that matched nothing. */
void choice_note_unmatched(const Choice *choice, Experiment *experiment);
