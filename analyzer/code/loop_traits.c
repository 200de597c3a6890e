#include "analyzer/code/loop_traits.h"

#include "analyzer/code/iterations.h"
#include "common/arithmetic.h"

enum { LEAST_VECTOR_SAMPLES = 8 };
/* A block with less of its loop's samples than this, and a way around it, may hardly ever run. */
static const double LEAST_BLOCK_SHARE = 0.05;

typedef struct {
    uint64_t self, total; /* weights */
    uint64_t vector_samples, misaligned_samples;
} BlockHeat;

struct TraitFinder {
    const CodeIndex *index;
    GHashTable *heat;  /* by Routine: an array by block */
    AccessStep *steps; /* by module, address and bytes */
    size_t step_count;
};

static BlockHeat *heat_of(const TraitFinder *finder, const Routine *routine) {
    BlockHeat *heat = g_hash_table_lookup(finder->heat, routine);
    if (!heat) {
        heat = g_new0(BlockHeat, routine->graph->block_count);
        g_hash_table_insert(finder->heat, (void *)routine, heat);
    }
    return heat;
}

static void add_heat(TraitFinder *finder, const Selection *selection) {
    const Experiment *experiment = selection->experiment;
    g_autoptr(Costs) costs = costs_by_location(selection);
    g_autofree BlockHeat **by_location = g_new0(BlockHeat *, experiment->locations.count);
    for (Id location = 1; location < experiment->locations.count; location++) {
        const Spot *spot = &finder->index->spots[location];
        if (!spot->routine)
            continue;
        BlockHeat *heat = by_location[location] = &heat_of(finder, spot->routine)[spot->block];
        heat->self += costs_self(costs, location)->weight;
        heat->total += costs_total(costs, location)->weight;
    }
    FOR_EACH_SELECTED (sample, selection) {
        if (sample->size < 16 || sample->size & (sample->size - 1))
            continue;
        BlockHeat *heat = by_location[experiment->stacks.at[sample->stack].location];
        if (heat) {
            heat->vector_samples++;
            heat->misaligned_samples += sample->address % sample->size != 0;
        }
    }
}

static int compare_places(const void *left, const void *right) {
    const AccessStep *a = left, *b = right;
    return ORDER(a->module, b->module) ?: ORDER(a->address, b->address);
}

static int compare_steps(const void *left, const void *right) {
    const AccessStep *a = left, *b = right;
    return compare_places(a, b) ?: ORDER(a->bytes, b->bytes);
}

/* Keeps for each access the step that most of its samples saw, if there is one. */
static void settle_steps(TraitFinder *finder) {
    const Experiment *experiment = finder->index->experiment;
    size_t count = experiment->access_steps.count;
    AccessStep *steps = finder->steps =
        g_memdup2(experiment->access_steps.at, count * sizeof *steps);
    qsort(steps, count, sizeof *steps, compare_steps);
    for (size_t first = 0, end; first < count; first = end) {
        AccessStep best = {};
        uint64_t all = 0, alike = 0;
        for (end = first; end < count && !compare_places(&steps[first], &steps[end]); end++) {
            all += steps[end].samples;
            alike = steps[end].samples +
                    (end > first && steps[end].bytes == steps[end - 1].bytes ? alike : 0);
            if (alike > best.samples)
                best = (AccessStep){steps[end].module, steps[end].address, steps[end].bytes, alike};
        }
        if (best.samples > all / 2)
            steps[finder->step_count++] = best;
    }
}

TraitFinder *trait_finder_new(const CodeIndex *index, const Selection *selection) {
    TraitFinder *finder = g_new0(TraitFinder, 1);
    finder->index = index;
    finder->heat = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    add_heat(finder, selection);
    settle_steps(finder);
    return finder;
}

void trait_finder_free(TraitFinder *finder) {
    if (!finder)
        return;
    g_hash_table_unref(finder->heat);
    g_free(finder->steps);
    g_free(finder);
}

static BlockHeat loop_heat(const TraitFinder *finder, const LoopCopy *copy) {
    const BlockHeat *heat = heat_of(finder, copy->routine);
    BlockHeat sum = {};
    FOR_EACH_OWN_BLOCK (block, copy->routine->nest, copy->loop) {
        sum.self += heat[block].self;
        sum.total += heat[block].total;
        sum.vector_samples += heat[block].vector_samples;
        sum.misaligned_samples += heat[block].misaligned_samples;
    }
    return sum;
}

/* Which of a loop's own blocks run often enough to matter: by their samples, or because no edge
 * within the loop leads past them. Paths for errors and rare cases are left out so. */
static GHashTable *busy_blocks(const TraitFinder *finder, const LoopCopy *copy) {
    const LoopNest *nest = copy->routine->nest;
    const Loop *loop = &nest->loops[copy->loop];
    const BlockHeat *heat = heat_of(finder, copy->routine);
    double least = LEAST_BLOCK_SHARE * loop_heat(finder, copy).total;
    GHashTable *busy = g_hash_table_new(nullptr, nullptr);
    uint32_t bypassed_until = 0;
    for (uint32_t place = loop->first_block; place < loop->end_block; place++) {
        uint32_t block = nest->order[place];
        if (nest->innermost[block] == copy->loop &&
            (place >= bypassed_until || heat[block].total > least))
            g_hash_table_add(busy, GUINT_TO_POINTER(block));
        FOR_EACH_NEIGHBOUR (to, copy->routine->graph->successors, block)
            if (loop_holds_block(nest, copy->loop, *to))
                bypassed_until =
                    MAX(bypassed_until, *to == loop->header ? loop->end_block : nest->place[*to]);
    }
    return busy;
}

static int64_t step_of(const TraitFinder *finder, const Routine *routine,
                       const Induction *induction, const Stream *stream) {
    const Formula *stated = formula_at(induction->turn->formulas, stream->step);
    if (!stated->term_count)
        return (int64_t)stated->constant;
    const Stream *first = induction->streams;
    while (first->step != stream->step)
        first++;
    AccessStep key = {routine->experiment->codes.at[routine->code].module,
                      routine->graph->addresses[first->at.instruction], 0, 0};
    const AccessStep *found =
        bsearch(&key, finder->steps, finder->step_count, sizeof key, compare_places);
    return found ? found->bytes : 0;
}

/* The busy stream with the longest step; null if that of any is unknown, and so might be longer. */
static const Stream *longest_stream(const TraitFinder *finder, const Routine *routine,
                                    const Induction *induction, GHashTable *busy,
                                    int64_t *longest) {
    const Stream *found = nullptr;
    bool has_unknown = false;
    for (uint32_t i = 0; i < induction->stream_count; i++) {
        const Stream *stream = &induction->streams[i];
        uint32_t block = flow_graph_block_of(routine->graph, stream->at.instruction);
        if (!g_hash_table_contains(busy, GUINT_TO_POINTER(block)))
            continue;
        int64_t step = step_of(finder, routine, induction, stream);
        has_unknown |= !step;
        if (magnitude(step) > magnitude(*longest)) {
            *longest = step;
            found = stream;
        }
    }
    return has_unknown ? nullptr : found;
}

static void find_stride(const TraitFinder *finder, const LoopCopy *copy, const LoopWork *work,
                        GHashTable *busy, LoopTraits *traits) {
    const Routine *routine = copy->routine;
    g_autoptr(Induction) induction = induction_new(routine->graph, routine->nest, copy->loop);
    int64_t step = 0;
    const Stream *stream =
        induction ? longest_stream(finder, routine, induction, busy, &step) : nullptr;
    int64_t iterations = stream ? iterations_per_turn(finder->index, copy, work, induction) : 0;
    if (iterations <= 0 || step % iterations)
        return;
    traits->stride_bytes = step / iterations;
    traits->access_bytes = stream->at.access.size < 16 ? stream->at.access.size : 0;
    if (magnitude(traits->stride_bytes) >= CACHELINE_BYTES &&
        2 * bytes_used_per_turn(induction, stream) <= magnitude(step))
        traits->hints |= LOOP_STRIDED;
}

static const LoopCopy *hottest_copy(const TraitFinder *finder, const SourceLoop *loop) {
    const LoopCopy *hottest = nullptr;
    uint64_t most = 0;
    for (guint i = 0; i < loop->copies->len; i++) {
        const LoopCopy *copy = &g_array_index(loop->copies, LoopCopy, i);
        uint64_t heat = loop_heat(finder, copy).total;
        if (!hottest || heat > most) {
            hottest = copy;
            most = heat;
        }
    }
    return hottest;
}

static bool has_vector_sibling(const SourceLoop *loop, const LoopCopy *scalar) {
    for (guint i = 0; i < loop->copies->len; i++) {
        const LoopCopy *copy = &g_array_index(loop->copies, LoopCopy, i);
        if (copy->routine == scalar->routine &&
            sites_share_frame(&copy->routine->placements[copy->loop].site,
                              &copy->routine->placements[scalar->loop].site) &&
            loop_work(copy, nullptr).vector_bits)
            return true;
    }
    return false;
}

LoopTraits trait_finder_find(const TraitFinder *finder, const SourceLoop *loop) {
    const LoopCopy *copy = hottest_copy(finder, loop);
    if (!copy)
        return (LoopTraits){};
    g_autoptr(GHashTable) busy = busy_blocks(finder, copy);
    LoopWork work = loop_work(copy, busy);
    BlockHeat heat = loop_heat(finder, copy);
    bool is_scalar = !loop->has_inner && !work.vector_bits;
    bool is_misaligned = work.vector_bits && heat.vector_samples >= LEAST_VECTOR_SAMPLES &&
                         2 * heat.misaligned_samples > heat.vector_samples;
    LoopTraits traits = {.known = true,
                         .vector_bits = work.vector_bits,
                         .hints =
                             (is_scalar && work.flags & INSTRUCTION_FLOAT ? LOOP_SCALAR : 0) |
                             (is_scalar && has_vector_sibling(loop, copy) ? LOOP_REMAINDER : 0) |
                             (work.has_call ? LOOP_CALL : 0) |
                             (work.flags & INSTRUCTION_DIVISION ? LOOP_DIVISION : 0) |
                             (work.has_gather ? LOOP_GATHER : 0) |
                             (work.flags & INSTRUCTION_LOCKED ? LOOP_ATOMIC : 0) |
                             (is_misaligned ? LOOP_MISALIGNED : 0)};
    if (!work.has_gather) /* whose steps are in a vector register */
        find_stride(finder, copy, &work, busy, &traits);
    return traits;
}
