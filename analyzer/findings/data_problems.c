/* Findings on memory: false-sharing, true-sharing, sparse-struct and first-touch. */
#include "analyzer/data/layout.h"
#include "analyzer/data/sharing.h"
#include "analyzer/findings/findings.h"
#include "analyzer/numbering.h"
#include "common/arithmetic.h"

/* A falsely shared line costs more than its samples show, and is cheap to mend. */
constexpr int FALSE_SHARING_PERCENT = 1;
constexpr int TRUE_SHARING_PERCENT = 3;
constexpr int SPARSE_PERCENT = 10;
constexpr int FIRST_TOUCH_PERCENT = 5;

enum {
    SPARSE_ARRAY_BYTES = 256 << 10, /* smaller arrays stay in the caches */
    SPARSE_SAMPLES = 60,            /* enough for a field that is used to have been seen */
    FIRST_TOUCH_PAGES = 256,
};

/* Lines with the same verdict at the same source line are one problem. */
typedef struct {
    const ContendedLine *hottest;
    uint64_t weight, queued_weight;
    unsigned lines;
} SharingProblem;

static const char *proof(Evidence evidence) {
    return evidence == EVIDENCE_WATCHED ? "watchpoints saw their accesses interleave"
           : evidence == EVIDENCE_HITM  ? "loads found it modified in another core's cache"
                                        : "their samples overlap in time";
}

static const char *queued_clause(Findings *findings, const SharingProblem *problem) {
    double percent_ns = findings->active_ns / 100.0;
    if (!is_notably_queued(problem->weight / percent_ns, problem->queued_weight / percent_ns))
        return "";
    return SENTENCE(
        findings, "; the loop's other stores queue behind theirs, so up to %s more may be at stake",
        SHARE_TEXT(problem->queued_weight, findings->active_ns));
}

static void add_sharing(Findings *findings, const SharingProblem *problem) {
    const ContendedLine *line = problem->hottest;
    unsigned lines = problem->lines;
    bool is_false = line->verdict == VERDICT_FALSE;
    if (!findings_notable(findings, problem->weight + problem->queued_weight,
                          is_false ? FALSE_SHARING_PERCENT : TRUE_SHARING_PERCENT))
        return;
    Target target = findings_at_site(findings, line->site, "sharing");
    target.filter = FILTER_CACHELINE;
    target.number = line->address;
    findings_add(findings,
                 (Finding){.kind = is_false ? "false-sharing" : "true-sharing",
                           .ns = problem->weight,
                           .target = target,
                           .evidence = SENTENCE(
                               findings, "%u threads use %s bytes of one cacheline: %s; %s%s%s",
                               line->threads, is_false ? "different" : "the same", line->object,
                               proof(line->evidence), queued_clause(findings, problem),
                               lines > 1 ? SENTENCE(findings, "; likewise %u more line%s",
                                                    lines - 1, plural(lines - 1))
                                         : ""),
                           .advice = SENTENCE(findings, "%s", line->advice)});
}

static void find_sharing(Findings *findings) {
    g_autoptr(Sharing) sharing = sharing_new(findings->selection);
    g_autoptr(Numbering) numbers = numbering_new();
    g_autofree SharingProblem *problems = g_new0(SharingProblem, sharing->count);
    for (size_t i = 0; i < sharing->count; i++) {
        const ContendedLine *line = &sharing->lines[i];
        SharingProblem *problem = &problems[numbering_of(numbers, line->site, line->verdict)];
        problem->hottest = problem->hottest ?: line;
        problem->weight += line->touched->selected_weight;
        problem->queued_weight += line->touched->selected_queued_weight;
        problem->lines++;
    }
    for (unsigned i = 0; i < g_hash_table_size(numbers); i++)
        add_sharing(findings, &problems[i]);
}

static Target at_variable(Findings *findings, Target target, const char *name) {
    target.filter = FILTER_VARIABLE;
    target.text = SENTENCE(findings, "%s", name);
    return target;
}

static void judge_struct(Findings *findings, const StructUse *use) {
    if (use->array_size < SPARSE_ARRAY_BYTES || use->samples < SPARSE_SAMPLES ||
        !findings_notable(findings, use->weight, SPARSE_PERCENT))
        return;
    g_autoptr(GString) names = g_string_new(nullptr);
    uint64_t used_bytes = 0, fetched_bytes = 0, fetched_end = 0;
    for (const FieldUse *field = use->fields; field < use->fields + use->field_count; field++) {
        if (!field->samples)
            continue;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", field->name);
        used_bytes += field->size;
        uint64_t first = cacheline_of(field->offset),
                 end = cacheline_of(field->offset + field->size + CACHELINE_BYTES - 1);
        fetched_bytes += end - MIN(end, MAX(first, fetched_end));
        fetched_end = MAX(fetched_end, end);
    }
    fetched_bytes = MIN(fetched_bytes, use->element_size);
    if (!used_bytes || used_bytes > fetched_bytes / 4)
        return;
    findings_add(
        findings,
        (Finding){.kind = "sparse-struct",
                  .ns = use->weight,
                  .target = at_variable(findings, findings_at_site(findings, use->site, "memory"),
                                        use->object),
                  .evidence = SENTENCE(findings,
                                       "in each %s element of %s, only %s was seen in use: %s of "
                                       "the bytes that are fetched",
                                       FORMATTED(cell_bytes(use->element_size)), use->object,
                                       names->str, SHARE_TEXT(used_bytes, fetched_bytes)),
                  .advice = SENTENCE(findings,
                                     "move %s to an array of its own, apart from the other fields",
                                     names->str)});
}

static void judge_first_touch(Findings *findings, const FirstTouchUse *use) {
    uint64_t foreign_weight = part_of(use->weight, use->foreign_samples, use->samples);
    if (use->thread_pages < FIRST_TOUCH_PAGES || use->thread_pages < use->pages * 0.9 ||
        use->threads < 2 || use->foreign_samples < use->samples / 4 ||
        !findings_notable(findings, foreign_weight, FIRST_TOUCH_PERCENT))
        return;
    findings_add(
        findings,
        (Finding){.kind = "first-touch",
                  .ns = foreign_weight,
                  .target = at_variable(
                      findings,
                      findings_at_site(findings, own_code_site(findings->ledger->own, use->stack),
                                       "memory"),
                      use->object),
                  .evidence = SENTENCE(
                      findings,
                      "thread %u was the first to touch %s of the pages of %s, which %u threads "
                      "use; with several NUMA nodes, they all lie on that thread's",
                      use->thread, SHARE_TEXT(use->thread_pages, use->pages), use->object,
                      use->threads),
                  .advice = "initialise the array in parallel, split among the threads as in the "
                            "loops that use it"});
}

void find_data_problems(Findings *findings) {
    find_sharing(findings);
    g_autoptr(GPtrArray) structs = struct_uses_new(findings->selection),
                         touches = first_touch_uses_new(findings->selection);
    for (unsigned i = 0; i < structs->len; i++)
        judge_struct(findings, structs->pdata[i]);
    for (unsigned i = 0; i < touches->len; i++)
        judge_first_touch(findings, touches->pdata[i]);
}
