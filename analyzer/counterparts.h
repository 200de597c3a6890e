/* Tells which rows of two profiles stand for the same thing, although the program was edited,
 * rebuilt elsewhere or renamed in between. */
#pragma once

#include "analyzer/profile.h"
#include "analyzer/table.h"

typedef enum { OLD, NEW, VERSION_COUNT } Version;

typedef struct Counterparts Counterparts;

/* Borrows both. */
Counterparts *counterparts_new(const Profile *old, const Profile *new);
void counterparts_free(Counterparts *counterparts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Counterparts, counterparts_free)

/* Text, made from the row's key columns, that its counterpart shares. An OpenMP body counts as its
 * source function, and a line moves with the function that it is in. Free it. */
char *counterparts_key(const Counterparts *counterparts, Version version, const Table *table,
                       const Row *row);
