/* The filters `--variable` and `--cacheline`: they keep the samples that touched certain data. */
#pragma once

#include "analyzer/profile.h"

typedef struct DataFilter DataFilter;

/* Either list ends with null, and may be null. A sample must match one entry of each list that is
 * given. A variable is named as reports name it, with or without its index and field; a cacheline
 * by any address in it. A name that the profile lacks is a usage error. Borrows `profile`. */
DataFilter *data_filter_new(const Profile *profile, char **variables, char **cachelines,
                            GError **error);
bool data_filter_keeps(const DataFilter *filter, const Sample *sample);
bool data_filter_keeps_store(const DataFilter *filter, Id loop_store);
void data_filter_free(DataFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataFilter, data_filter_free)
