#include "analyzer/code/hooks.h"

#include <inttypes.h>

#include "analyzer/code/code_index.h"

/* A hint is given if it holds for this share of a function's time. */
static const double HINT_SHARE = 0.5;
/* A loop is hot from this share of all time on. */
static const double HOT_SHARE = 0.01;

uint32_t loop_of_frame(const Profile *profile, const Frame *frame) {
    const Spot *spot = &code_index_of(profile)->spots[frame->location];
    const Site *site = &profile->experiment->sites.at[frame->site];
    for (uint32_t loop = spot->loop; loop; loop = spot->routine->nest->loops[loop].parent)
        if (sites_share_frame(&spot->routine->placements[loop].site, site))
            return spot->routine->placements[loop].key;
    return NO_KEY;
}

uint32_t loop_outer(const Profile *profile, uint32_t loop) {
    return source_loop_at(code_index_of(profile), loop)->outer;
}

Target loop_target(const Profile *profile, uint32_t loop) {
    const SourceLoop *it = source_loop_at(code_index_of(profile), loop);
    return target_line(it->function, it->file, it->line);
}

char *loop_label(const Profile *profile, uint32_t loop) {
    const SourceLoop *it = source_loop_at(code_index_of(profile), loop);
    if (!it->line)
        return g_strdup_printf("loop at 0x%" PRIx64, it->address);
    return g_strdup_printf(
        "loop at %s:%u", path_last_part(experiment_text(profile->experiment, it->file)), it->line);
}

static uint32_t function_if_in_loop(const Profile *profile, const Frame *frame, void *) {
    return loop_of_frame(profile, frame) == NO_KEY ? NO_KEY : frame->function;
}

static uint32_t function_if_called_from_loop(const Profile *profile, const Frame *frame, void *) {
    const Frame *caller = &profile->frames.at[frame->parent];
    return loop_of_frame(profile, caller) == NO_KEY ? NO_KEY : frame->function;
}

char **function_hints(const Selection *selection) {
    g_autoptr(Costs) all = costs_by_function(selection);
    g_autoptr(Costs) looping =
        costs_by_frame(selection, (FrameKeys){.key_of = function_if_in_loop});
    g_autoptr(Costs) called =
        costs_by_frame(selection, (FrameKeys){.key_of = function_if_called_from_loop});
    char **hints = g_new0(char *, selection->experiment->functions.count);
    for (Id function = 1; function < selection->experiment->functions.count; function++) {
        double least = HINT_SHARE * costs_total(all, function)->weight;
        uint64_t in_loops = costs_total(looping, function)->weight;
        bool has_loop = in_loops > least && in_loops >= HOT_SHARE * selection->total->weight;
        bool from_loop = costs_total(called, function)->weight > least;
        if (has_loop || from_loop)
            hints[function] =
                g_strconcat(has_loop ? "has a hot loop" : "", has_loop && from_loop ? ", " : "",
                            from_loop ? "called from a loop" : "", nullptr);
    }
    return hints;
}
