#include "analyzer/profile.h"

#include "analyzer/threads/openmp.h"

#include <string.h>

/* Far beyond what compilers produce; it keeps a damaged file from multiplying the frames. */
enum { INLINE_DEPTH_LIMIT = 256 };

typedef struct {
    const Derived *derived;
    void *data;
} DerivedEntry;

struct ProfileStore {
    Experiment *experiment;
    const char **function_names;
    GStringChunk *text;
    GArray *derived; /* of DerivedEntry, each after those that it was built from */
    uint32_t measured;
};

static void name_unknown_locations(Experiment *experiment) {
    FOR_EACH_RECORD (location, experiment->locations) {
        if (location->site)
            continue;
        Function unknown = {.module = location->module,
                            .name = experiment_add_string(experiment, "[unknown]"),
                            .flags = FUNCTION_UNNAMED};
        Site site = {.function = experiment_add_function(experiment, unknown)};
        location->site = experiment_add_site(experiment, site);
    }
}

/* Cuts chains at the limit, and gives how many frames a location at each site then has. */
static uint16_t *limit_inline_frames(Experiment *experiment) {
    uint16_t *counts = g_new0(uint16_t, experiment->sites.count);
    FOR_EACH_RECORD (site, experiment->sites) {
        if (counts[site->inlined_at] >= INLINE_DEPTH_LIMIT)
            site->inlined_at = 0;
        counts[ID_OF(site, experiment->sites)] = counts[site->inlined_at] + 1;
    }
    counts[0] = 1;
    return counts;
}

static bool build_frames(Profile *profile) {
    Experiment *experiment = profile->store->experiment;
    const Stack *stacks = experiment->stacks.at;
    const Location *locations = experiment->locations.at;
    g_autofree uint16_t *inline_frames = limit_inline_frames(experiment);

    /* First the number of frames at and beneath each stack, then the next free Id beneath it. */
    g_autofree uint64_t *room = g_new0(uint64_t, experiment->stacks.count);
    for (Id stack = experiment->stacks.count - 1; stack > 0; stack--) {
        room[stack] += inline_frames[locations[stacks[stack].location].site];
        room[stacks[stack].caller] += room[stack];
    }
    if (room[0] > PROFILE_FRAME_LIMIT)
        return false;
    profile->frames.count = room[0] + 1;
    profile->frames.at = g_new0(Frame, profile->frames.count);
    profile->stack_frames = g_new0(Id, experiment->stacks.count);

    room[0] = 1;
    for (Id stack = 1; stack < experiment->stacks.count; stack++) {
        Id caller = stacks[stack].caller, location = stacks[stack].location;
        Id site = locations[location].site;
        Id first = room[caller], leaf = first + inline_frames[site] - 1, end = first + room[stack];
        for (Id frame = leaf; frame >= first; frame--) {
            profile->frames.at[frame] =
                (Frame){.parent = frame > first ? frame - 1 : profile->stack_frames[caller],
                        .end = end,
                        .location = location,
                        .site = site,
                        .function = experiment->sites.at[site].function};
            site = experiment->sites.at[site].inlined_at;
        }
        profile->stack_frames[stack] = leaf;
        room[caller] = end;
        room[stack] = leaf + 1;
    }
    return true;
}

static const char *display_name(const Profile *profile, const Function *function) {
    const char *name = experiment_text(profile->experiment, function->name);
    if (!(function->flags & FUNCTION_OUTLINED))
        return *name ? name : "[unknown]";
    const char *file = path_last_part(experiment_text(profile->experiment, function->file));
    g_autofree char *text = *file ? g_strdup_printf("%s [omp %s:%u]", name, file, function->line)
                                  : g_strdup_printf("%s [omp]", name);
    return g_string_chunk_insert(profile->store->text, text);
}

static uint64_t find_wall_ns(const Experiment *experiment) {
    uint64_t first_start_ns = UINT64_MAX, wall_ns = 0;
    FOR_EACH_RECORD (run, experiment->runs)
        first_start_ns = MIN(first_start_ns, run->start_unix_ns);
    FOR_EACH_RECORD (run, experiment->runs)
        wall_ns = MAX(wall_ns, run->start_unix_ns - first_start_ns + run->wall_ns);
    FOR_EACH_RECORD (sample, experiment->samples)
        wall_ns = MAX(wall_ns, sample->time_ns + 1);
    return wall_ns;
}

Profile *profile_new(Experiment *experiment) {
    name_unknown_locations(experiment);
    g_free(limit_inline_frames(experiment));
    openmp_rewrite_stacks(experiment);

    Profile *profile = g_new0(Profile, 1);
    struct ProfileStore *store = profile->store = g_new0(struct ProfileStore, 1);
    profile->experiment = store->experiment = experiment;
    profile->wall_ns = find_wall_ns(experiment);

    store->text = g_string_chunk_new(1 << 12);
    store->derived = g_array_new(false, false, sizeof(DerivedEntry));
    store->function_names = g_new(const char *, experiment->functions.count);
    store->function_names[0] = "[truncated]";
    FOR_EACH_RECORD (function, experiment->functions)
        store->function_names[ID_OF(function, experiment->functions)] =
            display_name(profile, function);
    store->measured = UINT32_MAX;
    FOR_EACH_RECORD (run, experiment->runs)
        store->measured &= run->measured;
    if (!build_frames(profile))
        g_clear_pointer(&profile, profile_free);
    return profile;
}

void profile_free(Profile *profile) {
    if (!profile)
        return;
    struct ProfileStore *store = profile->store;
    for (unsigned i = store->derived->len; i-- > 0;) {
        DerivedEntry *entry = &g_array_index(store->derived, DerivedEntry, i);
        entry->derived->free(entry->data);
    }
    g_array_unref(store->derived);
    g_string_chunk_free(store->text);
    g_free(store->function_names);
    experiment_free(store->experiment);
    g_free(store);
    g_free(profile->frames.at);
    g_free(profile->stack_frames);
    g_free(profile);
}

bool profile_measured(const Profile *profile, uint32_t measured) {
    return (profile->store->measured & measured) == measured;
}

bool profile_has_ranks(const Profile *profile) {
    const Experiment *experiment = profile->experiment;
    return experiment->runs.count > 1 && experiment->runs.at[1].rank != NO_RANK;
}

const char *profile_function_name(const Profile *profile, Id function) {
    return profile->store->function_names[function];
}

const char *profile_module_name(const Profile *profile, Id module) {
    const Experiment *experiment = profile->experiment;
    const char *path = experiment_text(experiment, experiment->modules.at[module].path);
    return *path ? path_last_part(path) : "[unknown]";
}

const char *profile_thread_name(const Profile *profile, Id thread) {
    return experiment_text(profile->experiment, profile->experiment->threads.at[thread].name);
}

const Process *profile_thread_process(const Profile *profile, Id thread) {
    const Experiment *experiment = profile->experiment;
    return &experiment->processes.at[experiment->threads.at[thread].process];
}

const Run *profile_thread_run(const Profile *profile, Id thread) {
    return &profile->experiment->runs.at[profile_thread_process(profile, thread)->run];
}

uint64_t profile_thread_end_ns(const Profile *profile, Id id) {
    const Thread *thread = &profile->experiment->threads.at[id];
    return thread->ended ? thread->end_ns : profile->wall_ns;
}

char *profile_thread_label(const Profile *profile, Id thread, int number_width) {
    int rank = profile_thread_run(profile, thread)->rank;
    const char *name = profile_thread_name(profile, thread);
    return rank == NO_RANK ? g_strdup_printf("%*u %s", number_width, thread, name)
                           : g_strdup_printf("%*u rank %d %s", number_width, thread, rank, name);
}

const void *profile_derived(const Profile *profile, const Derived *derived) {
    GArray *entries = profile->store->derived;
    for (unsigned i = 0; i < entries->len; i++)
        if (g_array_index(entries, DerivedEntry, i).derived == derived)
            return g_array_index(entries, DerivedEntry, i).data;
    DerivedEntry entry = {derived, derived->build(profile)};
    g_array_append_val(entries, entry);
    return entry.data;
}
