/* Compares two profiles, and tells changes from noise. */
#pragma once

#include "analyzer/profile.h"
#include "analyzer/table.h"

/* For Query.by: the default first, ending with null. */
extern const char *const diff_keys[];

enum { USUAL_NOISE_PERCENT = 10 };

typedef struct {
    bool totals;          /* compare total rather than self costs; those of loops always are */
    double noise_percent; /* by which equal runs differ on this machine, sampling error aside */
} DiffOptions;

/* Of all that the filters keep. */
typedef struct {
    double percent; /* by which the new cost exceeds the old; infinite if that was 0 */
    bool beyond_sampling_error;
} Growth;

/* Takes the query's key, filters, event, sort and top. The rows' targets are in the new profile. */
Table *diff_compare(const Profile *old, const Profile *new, const Query *query, DiffOptions options,
                    Growth *growth, GError **error);

static inline Table *diff_run(const Profile *old, const Profile *new, const Query *query,
                              GError **error) {
    return diff_compare(old, new, query, (DiffOptions){.noise_percent = USUAL_NOISE_PERCENT},
                        &(Growth){}, error);
}
