/* Compares runs of one program at different thread counts. */
#pragma once

#include "analyzer/profile.h"
#include "analyzer/table.h"

typedef struct Scaling Scaling;

Scaling *scaling_new(void);
void scaling_free(Scaling *scaling);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scaling, scaling_free)

/* Takes what it needs of a run; they come in rising order of threads. */
bool scaling_add(Scaling *scaling, const Profile *profile, unsigned threads, GError **error);

/* Time, speed-up and efficiency of each run, then the functions, waits and event counts that grow
 * from the first run to the last. */
Table *scaling_table(const Scaling *scaling, bool for_people);
