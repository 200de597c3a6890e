#include "collector/binary/code_budget.h"

#include "collector/binary/kept_code.h"
#include "common/arithmetic.h"

/* What kept code may add to the file, roughly and after compression. The user's own code and that
 * of the system's packages each have such a budget. */
enum {
    OWN_BUDGET_BYTES = 192 << 10,
    PACKAGED_BUDGET_BYTES = 8 << 10,
    BUDGET_BYTES_PER_SAMPLE = 10,
    LARGEST_KEPT_BYTES = 16 << 20,
};

typedef struct {
    Id code;
    Heat heat;
} Candidate;

/* A caller matters less than the code that took the time, but its loops hold that time too. */
static int compare_candidates(const void *a, const void *b) {
    const Candidate *first = a, *second = b;
    uint64_t first_worth = first->heat.self * 64 + first->heat.total;
    uint64_t second_worth = second->heat.self * 64 + second->heat.total;
    return ORDER(second_worth, first_worth) ?: ORDER(first->code, second->code);
}

/* Estimates what has been added since `before`, a copy of the experiment's counts. */
static int64_t added_bytes(const Experiment *experiment, const Experiment *before) {
    int64_t string_bytes = 0;
    for (Id id = before->strings.count; id < experiment->strings.count; id++)
        string_bytes += experiment->strings.at[id].size;
    uint32_t records = 0;
    for (RecordKind kind = 0; kind < KIND_COUNT; kind++)
        records += experiment->kinds[kind].count - before->kinds[kind].count;
    return string_bytes * 2 / 5 + (int64_t)records * 3;
}

/* A 32-bit program, or one of an imported machine, has other instructions. */
static bool is_decodable(const Experiment *experiment, Binary *binary) {
    Id isa = experiment->runs.at[experiment->runs.count - 1].isa;
    return gelf_getclass(binary_elf(binary)) == ELFCLASS64 &&
           (!isa || g_str_equal(experiment_text(experiment, isa), ISA_NAME));
}

void keep_hottest_code(Experiment *experiment, Namer *const *namers, const Heat *heat,
                       uint64_t samples, Progress *progress) {
    size_t count = experiment->codes.count;
    g_autofree Candidate *candidates = g_new0(Candidate, count);
    FOR_EACH_RECORD (location, experiment->locations) {
        Candidate *candidate = &candidates[location->code];
        candidate->code = location->code;
        candidate->heat.self += heat[ID_OF(location, experiment->locations)].self;
        candidate->heat.total += heat[ID_OF(location, experiment->locations)].total;
    }
    qsort(candidates, count, sizeof *candidates, compare_candidates);
    int64_t allowance = (int64_t)MIN(samples, UINT32_MAX) * BUDGET_BYTES_PER_SAMPLE;
    int64_t own = OWN_BUDGET_BYTES + allowance, packaged = PACKAGED_BUDGET_BYTES + allowance;
    for (size_t i = 0; i < count; i++) {
        progress_update(progress, "keeping code", i, count);
        Code code = experiment->codes.at[candidates[i].code];
        Namer *namer = namers[code.module];
        if (!namer || !is_decodable(experiment, namer->binary) || code.bytes ||
            code.size > LARGEST_KEPT_BYTES)
            continue;
        int64_t *budget = binary_image(namer->binary)->packaged ? &packaged : &own;
        bool hotspot = candidates[i].heat.self >= MAX(10, samples / 50);
        if (!hotspot && code.size / 2 >= *budget)
            continue;
        Experiment before = *experiment;
        keep_code(namer, candidates[i].code);
        *budget -= hotspot ? 0 : added_bytes(experiment, &before);
    }
}
