/* Findings on one thread's code: stride, scalar-loop and allocation. */
#include <inttypes.h>

#include "analyzer/code/loop_survey.h"
#include "analyzer/findings/findings.h"
#include "common/known_names.h"

constexpr int LOOP_PERCENT = 10;
constexpr int ALLOCATION_PERCENT = 10;

static const char *const allocators[] = {
    "malloc",           "calloc",         "realloc",  "reallocarray", "free",       "cfree",
    "aligned_alloc",    "posix_memalign", "memalign", "_int_malloc",  "_int_free*", "operator new*",
    "operator delete*", "je_*",           "tc_*",     "mi_malloc*",   "mi_free*",   nullptr,
};

static void judge_loop(Findings *findings, const SurveyedLoop *loop) {
    const LoopTraits *traits = &loop->traits;
    uint64_t ns = loop->self->weight;
    if (!findings_notable(findings, ns, LOOP_PERCENT) ||
        !own_code_has_function(findings->ledger->own, loop->function))
        return;
    Target target = {
        .function = loop->function, .file = loop->file, .line = loop->line, .view = "loops"};
    if (traits->hints & LOOP_STRIDED)
        findings_add(
            findings,
            (Finding){.kind = "stride",
                      .ns = ns,
                      .target = target,
                      .evidence =
                          SENTENCE(findings,
                                   "an access in this loop moves %" PRId64
                                   " bytes in each iteration, so it fetches a cacheline for %s",
                                   traits->stride_bytes,
                                   traits->access_bytes
                                       ? SENTENCE(findings, "%u bytes of it", traits->access_bytes)
                                       : "a small part of it"),
                      .advice = "interchange the loops, or change the array's layout, so that the "
                                "innermost loop walks along neighbouring elements"});
    else if (findings->selection->is_time && traits->hints & LOOP_SCALAR &&
             !(traits->hints & (LOOP_CALL | LOOP_ATOMIC)))
        /* The narrowest vectors would halve its time. */
        findings_add(
            findings,
            (Finding){.kind = "scalar-loop",
                      .ns = ns / 2,
                      .target = target,
                      .evidence = SENTENCE(findings,
                                           "this loop takes %s of the CPU time, and does its "
                                           "floating-point arithmetic one number at a time",
                                           FORMATTED(selection_percent(findings->selection, ns))),
                      .advice = "if its iterations are independent, mark it `omp simd` (with "
                                "`reduction` for a sum); -fopt-info-vec-missed or "
                                "-Rpass-analysis=loop-vectorize tells what is in the way"});
}

static void find_allocation(Findings *findings) {
    const Profile *profile = findings->selection->profile;
    const Experiment *experiment = findings->experiment;
    g_autofree bool *is_allocator = g_new0(bool, experiment->functions.count),
                    *allocates = g_new0(bool, profile->frames.count);
    FOR_EACH_RECORD (function, experiment->functions)
        is_allocator[ID_OF(function, experiment->functions)] =
            name_matches(experiment_text(experiment, function->name), allocators);
    FOR_EACH_RECORD (frame, profile->frames)
        allocates[ID_OF(frame, profile->frames)] =
            allocates[frame->parent] || is_allocator[frame->function];
    g_autofree uint64_t *stack_ns = g_new0(uint64_t, experiment->stacks.count);
    uint64_t all_ns = 0, function_ns;
    for (Id stack = 1; stack < experiment->stacks.count; stack++)
        if (allocates[profile->stack_frames[stack]])
            all_ns += stack_ns[stack] = findings->ledger->stack_work_ns[stack];
    if (!findings_notable(findings, all_ns, ALLOCATION_PERCENT))
        return;
    Id site = ledger_heaviest_site(findings->ledger, stack_ns, &function_ns);
    findings_add(
        findings,
        (Finding){
            .kind = "allocation",
            .ns = all_ns,
            .target = findings_at_site(findings, site, "bottom-up"),
            .evidence = SENTENCE(
                findings,
                "this time goes to allocating and freeing memory, %s of it for this function",
                SHARE_TEXT(function_ns, all_ns)),
            .advice =
                "allocate once outside the hot loop and reuse the memory, or take it from a pool"});
}

void find_code_problems(Findings *findings) {
    g_autoptr(LoopSurvey) survey = loop_survey_new(findings->selection, LOOP_PERCENT / 100.0);
    for (size_t i = 0; i < survey->count; i++)
        judge_loop(findings, &survey->loops[i]);
    if (findings->selection->is_time)
        find_allocation(findings);
}
