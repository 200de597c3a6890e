/* What the values of a query's filters name in a profile. Each filter_*() gives an array to be
 * freed, or null with `error` set. */
#pragma once

#include "analyzer/selection.h"

enum { CPU_LIMIT = UINT16_MAX + 1 };

/* Marks the records that one value of a filter names. */
typedef bool Matcher(const Profile *profile, const char *value, bool *matches, GError **error);
/* For each of `count` records, whether any of the values names it; without values, all match. */
bool *filter_matches(const Profile *profile, char **values, Matcher *match, size_t count,
                     GError **error);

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

/* Adds the filter that narrows a query to a row's target. False if there is none. */
bool query_narrow(Query *query, const Profile *profile, const Target *target);
