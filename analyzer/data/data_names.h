/* What reports call an Object, and what it holds. */
#pragma once

#include "analyzer/profile.h"

/* A variable as users think of it: a global, all blocks allocated at one line, a thread's stack. */
typedef struct {
    const char *name; /* `tally`, `make_grid (grid.c:12)`, `stack of thread 2`, `heap` */
    const char *root; /* from which its parts are spelt: for a block, the pointer to it */
    uint8_t object_type;
    bool unnamed; /* memory whose blocks only the agent could tell apart */
} DataVariable;

typedef struct {
    Id variable;
    Id type;       /* 0 if unknown */
    bool repeated; /* it is an array of `type` */
} ObjectName;

typedef struct {
    const Experiment *experiment;
    RECORDS_OF(DataVariable) variables; /* from 0, which is unknown memory */
    ObjectName *objects;                /* by Id */
    GStringChunk *texts;
} DataNames;

/* Worked out once, and kept with the profile. */
const DataNames *data_names_of(const Profile *profile);

static inline const DataVariable *data_variable_of(const DataNames *names, Id object) {
    return &names->variables.at[names->objects[object].variable];
}

/* `function (file:line)`, or without a line the function alone. Free it. */
char *site_label(const Profile *profile, Id site);
