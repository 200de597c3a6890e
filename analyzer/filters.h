/* Turns the values of a query's filters into what they keep of a profile.
 * Each gives an array to be freed, or NULL with `error` set. */
#pragma once

#include "analyzer/selection.h"

enum { CPU_LIMIT = UINT16_MAX + 1 };

/* By thread Id, by stack Id, and by CPU number up to CPU_LIMIT. */
bool *filter_threads(const Profile *profile, const Query *query, GError **error);
bool *filter_stacks(const Profile *profile, const Query *query, GError **error);
bool *filter_cpus(const Profile *profile, const Query *query, GError **error);
/* By Id: those that --rank, --module and --function name, or else all. */
bool *filter_runs(const Profile *profile, const Query *query, GError **error);
bool *filter_modules(const Profile *profile, const Query *query, GError **error);
bool *filter_functions(const Profile *profile, const Query *query, GError **error);
/* As Selection.ranges. */
TimeRange *filter_times(const Profile *profile, const Query *query, unsigned *count,
                        GError **error);
