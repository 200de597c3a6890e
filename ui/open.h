/* Opens experiments for `ptu` and `ptu-tui`. */
#pragma once

#include "analyzer/profile.h"

/* Merges the named experiments, each with all its ranks, into one profile; separate runs follow
 * each other in time. With null or no names, it opens the newest in the current folder. */
Profile *open_profile(char *const *names, GError **error);
