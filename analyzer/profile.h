/* An experiment made ready for questions. A profile never changes after it is made. */
#pragma once

#include "analyzer/records.h"
#include "common/known_names.h"

enum { PROFILE_FRAME_LIMIT = 1 << 28 };

/* One function on a call stack. A stack node gives a frame for the function that holds its
 * location, then one for each function inlined there. Frames form a tree, and are numbered
 * depth first. The root of truncated stacks has no location, site or function. */
typedef struct {
    Id parent; /* 0 at a root */
    Id end;    /* the frames beneath this one follow it, up to this Id */
    Id location, site, function;
} Frame;

typedef struct {
    const Experiment *experiment;
    RECORDS_OF(Frame) frames;
    Id *stack_frames; /* the innermost frame of each stack */
    uint64_t wall_ns; /* from the start of the first run to the end of the last */
    struct ProfileStore *store;
} Profile;

/* Takes the experiment, which may be a merge of several ranks. null if its frames pass the limit.
 */
Profile *profile_new(Experiment *experiment);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* Walks a stack from its leaf to its root. */
#define FOR_EACH_FRAME(frame, profile, stack)                                        \
    for (const Frame *frame = &(profile)->frames.at[(profile)->stack_frames[stack]]; \
         frame != (profile)->frames.at; frame = &(profile)->frames.at[frame->parent])

/* Whether every run measured all of these Measured bits. */
bool profile_measured(const Profile *profile, uint32_t measured);
/* Whether the runs are ranks of an MPI job. */
bool profile_has_ranks(const Profile *profile);

/* Names are never null, and live as long as the profile. An OpenMP body reads
 * `lhsy [omp sp.c:212]`, and function 0 `[truncated]`. */
const char *profile_function_name(const Profile *profile, Id function);
/* The last part of the module's path. */
const char *profile_module_name(const Profile *profile, Id module);
const char *profile_thread_name(const Profile *profile, Id thread);
const Process *profile_thread_process(const Profile *profile, Id thread);
const Run *profile_thread_run(const Profile *profile, Id thread);
/* The end of the recording, for one that outlived it. */
uint64_t profile_thread_end_ns(const Profile *profile, Id thread);
/* Its number, its rank if it has one, and its name. Free it. */
char *profile_thread_label(const Profile *profile, Id thread, int number_width);

static inline const Frame *profile_leaf(const Profile *profile, Id stack) {
    return &profile->frames.at[profile->stack_frames[stack]];
}

/* Read-only data that is worked out from a profile on first use and kept with it, such as the loop
 * nests. The address of the (static) description identifies it. `build` may ask for others. */
typedef struct {
    void *(*build)(const Profile *profile);
    GDestroyNotify free;
} Derived;

const void *profile_derived(const Profile *profile, const Derived *derived);
