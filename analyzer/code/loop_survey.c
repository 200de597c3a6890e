#include "analyzer/code/loop_survey.h"

#include "analyzer/code/loop_traits.h"

/* With less of its time in its own instructions, what those do is beside the point. */
static const double LEAST_OWN_SHARE = 0.1;

/* A frame counts for all loops around its location, be they in the functions inlined there or not.
 * Frames come in preorder, so one that lies before `counted_until` has been counted. */
static Costs *loop_costs_new(const Selection *selection) {
    const Profile *profile = selection->profile;
    const CodeIndex *index = code_index_of(profile);
    g_autoptr(Costs) frames = costs_of_frames(selection);
    g_autofree Id *counted_until = g_new0(Id, index->loops->len);
    Costs *costs = costs_new(selection);
    for (Id id = 1; id < profile->frames.count; id++) {
        const Spot *spot = &index->spots[profile->frames.at[id].location];
        if (!spot->loop || !costs_has(frames, id))
            continue;
        const Routine *routine = spot->routine;
        costs_add(costs, routine->placements[spot->loop].key, costs_self(frames, id), nullptr);
        for (uint32_t loop = spot->loop; loop; loop = routine->nest->loops[loop].parent)
            for (uint32_t key = routine->placements[loop].key;
                 key != NO_KEY && id >= counted_until[key];
                 key = source_loop_at(index, key)->outer) {
                counted_until[key] = profile->frames.at[id].end;
                costs_add(costs, key, nullptr, costs_total(frames, id));
            }
    }
    return costs;
}

static int compare_costs(const void *left, const void *right) {
    const SurveyedLoop *a = left, *b = right;
    if (a->self->weight != b->self->weight)
        return a->self->weight > b->self->weight ? -1 : 1;
    if (a->total->weight != b->total->weight)
        return a->total->weight > b->total->weight ? -1 : 1;
    return a->key < b->key ? -1 : 1;
}

LoopSurvey *loop_survey_new(const Selection *selection, double least_share) {
    const CodeIndex *index = code_index_of(selection->profile);
    g_autoptr(TraitFinder) finder = trait_finder_new(index, selection);
    LoopSurvey *survey = g_new0(LoopSurvey, 1);
    survey->costs = loop_costs_new(selection);
    survey->loops = g_new(SurveyedLoop, index->loops->len + 1);
    for (uint32_t key = 0; key < index->loops->len; key++) {
        const SourceLoop *loop = source_loop_at(index, key);
        const Cost *self = costs_self(survey->costs, key), *total = costs_total(survey->costs, key);
        if (!costs_has(survey->costs, key) ||
            total->weight < least_share * selection->total->weight)
            continue;
        LoopTraits traits = trait_finder_find(finder, loop);
        if (self->weight < LEAST_OWN_SHARE * total->weight) {
            traits.hints &= LOOP_CALL;
            traits = loop->has_inner ? (LoopTraits){.hints = traits.hints} : traits;
        }
        survey->loops[survey->count++] = (SurveyedLoop){.key = key,
                                                        .function = loop->function,
                                                        .file = loop->file,
                                                        .line = loop->line,
                                                        .address = loop->address,
                                                        .depth = loop->depth,
                                                        .self = self,
                                                        .total = total,
                                                        .traits = traits};
    }
    qsort(survey->loops, survey->count, sizeof *survey->loops, compare_costs);
    return survey;
}

void loop_survey_free(LoopSurvey *survey) {
    if (!survey)
        return;
    costs_free(survey->costs);
    g_free(survey->loops);
    g_free(survey);
}
