/* The copies of an access that unrolling and vectors make are evenly spread over its step. So the
 * number of iterations is the order of that symmetry, if all accesses share it. */
#include "analyzer/code/iterations.h"

#include <string.h>

#include "analyzer/votes.h"

enum { MAX_ITERATIONS = 1024, MAX_STREAMS = 2048, MAX_SIBLINGS = 8, REMAINDER_BLOCKS = 16 };

static bool in_inner_loop(GHashTable *inner_sites, Id site) {
    return site && g_hash_table_contains(inner_sites, GUINT_TO_POINTER(site));
}

/* What is set up for an inner loop, or left over from it, is that loop's work. */
LoopWork loop_work(const LoopCopy *copy, GHashTable *blocks) {
    const Routine *routine = copy->routine;
    g_autoptr(GHashTable) inner_sites = g_hash_table_new(nullptr, nullptr);
    FOR_EACH_INNER_LOOP (inner, routine->nest, copy->loop)
        if (!routine->placements[inner].joined && routine->placements[inner].site.line)
            FOR_EACH_OWN_INSTRUCTION (i, routine, inner)
                g_hash_table_add(inner_sites, GUINT_TO_POINTER(routine->sites[i]));
    LoopWork work = {};
    uint16_t stored_bits = 0;
    FOR_EACH_OWN_INSTRUCTION (i, routine, copy->loop) {
        if (blocks && !g_hash_table_contains(
                          blocks, GUINT_TO_POINTER(flow_graph_block_of(routine->graph, i))))
            continue;
        Instruction instruction = flow_graph_decode(routine->graph, i);
        uint16_t access = instruction.access_count ? instruction.accesses[0].flags : 0;
        work.has_call |= outline_is_call(&instruction.outline);
        if (in_inner_loop(inner_sites, routine->sites[i]))
            continue;
        work.flags |= instruction.flags;
        work.has_gather |= (access & ACCESS_GATHER) != 0;
        work.element_sizes |= instruction.element_bytes;
        if (instruction.flags & INSTRUCTION_VECTOR_WORK) {
            work.vector_bits = MAX(work.vector_bits, instruction.vector_bits);
            work.vector_work_count++;
        }
        if (access & ACCESS_WRITE && instruction.accesses[0].base != REGISTER_SP)
            stored_bits = MAX(stored_bits, instruction.vector_bits);
    }
    if (!work.vector_bits && !(work.flags & INSTRUCTION_FLOAT) && !work.has_call)
        work.vector_bits = stored_bits;
    return work;
}

typedef struct {
    const CodeIndex *index;
    const Routine *routine;
    uint32_t loop;
    const Induction *induction;
    unsigned element_bytes; /* of vectors; 0 if there are none, or several sizes */
} Counter;

static const Formula *formula_of(const Induction *induction, FormulaId id) {
    return formula_at(induction->turn->formulas, id);
}

/* 0 unless the code states it. */
static uint64_t stated_step(const Induction *induction, const Stream *stream) {
    const Formula *step = formula_of(induction, stream->step);
    return step->term_count ? 0 : magnitude(step->constant);
}

static bool in_same_array(const Induction *induction, const Stream *a, const Stream *b) {
    return a->step == b->step &&
           memcmp(formula_of(induction, a->at.address)->terms,
                  formula_of(induction, b->at.address)->terms, sizeof(Term[MAX_TERMS])) == 0;
}

uint64_t bytes_used_per_turn(const Induction *induction, const Stream *stream) {
    g_autoptr(GHashTable) offsets = g_hash_table_new(nullptr, nullptr);
    uint64_t used = 0;
    for (const Stream *other = induction->streams;
         other < induction->streams + induction->stream_count; other++)
        if (in_same_array(induction, stream, other) &&
            g_hash_table_add(offsets,
                             GSIZE_TO_POINTER(formula_of(induction, other->at.address)->constant)))
            used += other->at.access.size;
    return used;
}

static bool is_vector(const Stream *stream) {
    return stream->at.access.size >= 16;
}

static bool are_copies(const Counter *counter, const Stream *a, const Stream *b) {
    return a->step == b->step &&
           (a->at.access.flags & ACCESS_WRITE) == (b->at.access.flags & ACCESS_WRITE) &&
           (!stated_step(counter->induction, a) || in_same_array(counter->induction, a, b));
}

/* The largest number of equal parts that the step can be cut into, with the same offsets in each.
 */
static uint64_t symmetry_of(GHashTable *offsets, uint64_t step) {
    uint64_t most = common_divisor(g_hash_table_size(offsets), step);
    for (uint64_t order = MIN(most, MAX_ITERATIONS); order > 1; order--) {
        bool symmetric = most % order == 0;
        GHashTableIter each;
        g_hash_table_iter_init(&each, offsets);
        for (void *offset; symmetric && g_hash_table_iter_next(&each, &offset, nullptr);)
            symmetric = g_hash_table_contains(
                offsets, GSIZE_TO_POINTER((GPOINTER_TO_SIZE(offset) + step / order) % step));
        if (symmetric)
            return order;
    }
    return 1;
}

typedef struct {
    uint64_t stated, unstated; /* common divisors of the symmetries, and of the numbers of copies */
    bool only_dense_scalars;   /* as the fields of a small structure are, too */
} Copies;

static void count_copies(const Counter *counter, uint32_t first, bool *done, Copies *copies) {
    const Induction *induction = counter->induction;
    const Stream *leader = &induction->streams[first];
    uint64_t step = stated_step(induction, leader), count = 0;
    g_autoptr(GHashTable) offsets = g_hash_table_new(nullptr, nullptr);
    for (uint32_t i = first; i < induction->stream_count; i++) {
        const Stream *stream = &induction->streams[i];
        if (!are_copies(counter, leader, stream))
            continue;
        done[i] = true;
        count++;
        uint64_t distance = formula_of(induction, stream->at.address)->constant -
                            formula_of(induction, leader->at.address)->constant;
        uint64_t offset = !step ? 0 : (int64_t)distance < 0 ? step - -distance % step : distance;
        unsigned size = stream->at.access.size;
        unsigned element = counter->element_bytes ? counter->element_bytes : size;
        for (unsigned at = 0; step && at < size; at += element)
            g_hash_table_add(offsets, GSIZE_TO_POINTER((offset + at) % step));
    }
    if (!step) {
        copies->unstated = common_divisor(copies->unstated, count);
        return;
    }
    uint64_t order = symmetry_of(offsets, step);
    copies->stated = common_divisor(copies->stated, order);
    copies->only_dense_scalars &= !is_vector(leader) && step / order == leader->at.access.size;
}

/* Copies of one access have one line; the fields of a structure may have one each. */
static uint64_t copies_by_line(const Counter *counter) {
    const Induction *induction = counter->induction;
    const Site *frame = &counter->routine->placements[counter->loop].site;
    g_auto(Votes) votes = {};
    for (uint32_t i = 0; i < induction->stream_count; i++) {
        Id site = counter->routine->sites[induction->streams[i].at.instruction];
        votes_add(&votes, site_in_frame(counter->index->experiment, site, frame), 1);
    }
    return votes_for(&votes, votes.leader);
}

/* The sizes, or-ed, of the scalar accesses that the line of `stream` makes around the loop. */
static unsigned remainder_sizes(const Counter *counter, const Stream *stream) {
    const Routine *routine = counter->routine;
    Id site = routine->sites[stream->at.instruction];
    const Loop *loop = &routine->nest->loops[counter->loop];
    uint32_t first = loop->first_block - MIN(loop->first_block, REMAINDER_BLOCKS);
    uint32_t end = MIN(loop->end_block + REMAINDER_BLOCKS, routine->graph->block_count);
    unsigned sizes = 0;
    for (uint32_t place = first; site && place < end; place++) {
        if (place >= loop->first_block && place < loop->end_block)
            continue;
        const Block *block = &routine->graph->blocks[routine->nest->order[place]];
        for (uint32_t i = block->first; i < MIN(block->end, block->first + MAX_STREAMS); i++) {
            if (routine->sites[i] != site)
                continue;
            Instruction instruction = flow_graph_decode(routine->graph, i);
            const Access *access = &instruction.accesses[0];
            if (instruction.access_count && !instruction.vector_bits && access->size < 16 &&
                access->base != REGISTER_SP && !(access->flags & ACCESS_PC_RELATIVE))
                sizes |= access->size;
        }
    }
    return sizes;
}

static uint64_t count_scalar_iterations(const Counter *counter, const Copies *copies) {
    const Induction *induction = counter->induction;
    uint64_t count = common_divisor(copies->stated ?: copies->unstated, induction->counter_step);
    if (!copies->stated && !induction->counter_step) {
        const Formula *step = formula_of(induction, induction->streams->step);
        count = common_divisor(count, magnitude(step->terms[0].factor));
    }
    if (count > copies_by_line(counter))
        return 1;
    bool counted = count == induction->counter_step;
    bool ambiguous = copies->stated ? copies->only_dense_scalars && !copies->unstated
                                    : induction->counter_step != 0;
    return count == 1 || counted || !ambiguous || remainder_sizes(counter, induction->streams)
               ? count
               : 0;
}

/* The fields of a structure that vectors hold side by side look like iterations, too. Unrolling
 * copies all the work, and by a power of 2 unless a counter says otherwise. */
static uint64_t count_vector_iterations(const Counter *counter, const LoopWork *work,
                                        uint64_t symmetry) {
    uint64_t lanes = work->vector_bits / 8 / counter->element_bytes;
    bool plausible =
        !(symmetry & (symmetry - 1)) && lanes * work->vector_work_count % symmetry == 0;
    return plausible || symmetry == counter->induction->counter_step ? symmetry : 0;
}

static uint64_t count_iterations(const Counter *counter, const LoopWork *work) {
    const Induction *induction = counter->induction;
    if (!induction->stream_count || induction->stream_count > MAX_STREAMS)
        return 0;
    g_autofree bool *done = g_new0(bool, induction->stream_count);
    Copies copies = {.only_dense_scalars = true};
    bool has_vectors = false;
    for (uint32_t i = 0; i < induction->stream_count; i++) {
        has_vectors |= is_vector(&induction->streams[i]);
        if (!done[i])
            count_copies(counter, i, done, &copies);
    }
    if (!work->vector_bits)
        return count_scalar_iterations(counter, &copies);
    if (copies.stated && counter->element_bytes)
        return count_vector_iterations(counter, work, copies.stated);
    if (copies.stated)
        return copies.stated == 1 && !has_vectors;
    /* Vectors that are put together from single elements hide how many iterations they span. */
    uint64_t count = count_scalar_iterations(counter, &copies);
    return has_vectors || count > 1 || copies.unstated == 1 ? count : 0;
}

/* The stream with the shortest step that the code states, or null. */
static const Stream *slowest_stream(const Induction *induction) {
    const Stream *slowest = nullptr;
    for (uint32_t i = 0; i < induction->stream_count; i++) {
        uint64_t step = stated_step(induction, &induction->streams[i]);
        if (step && (!slowest || step < stated_step(induction, slowest)))
            slowest = &induction->streams[i];
    }
    return slowest;
}

/* The shortest stride in a scalar copy of the same loop beside this one, or 0. */
static uint64_t least_scalar_stride(const CodeIndex *index, const LoopCopy *copy) {
    const Routine *routine = copy->routine;
    const Placement *own = &routine->placements[copy->loop];
    uint32_t end = MIN(copy->loop + MAX_SIBLINGS, routine->nest->loop_count);
    for (uint32_t loop = MAX(copy->loop, MAX_SIBLINGS + 1) - MAX_SIBLINGS; loop < end; loop++) {
        const Placement *other = &routine->placements[loop];
        if (other->key != own->key || !sites_share_frame(&other->site, &own->site))
            continue;
        LoopWork work = loop_work(&(LoopCopy){routine, loop}, nullptr);
        g_autoptr(Induction) induction =
            work.vector_bits ? nullptr : induction_new(routine->graph, routine->nest, loop);
        uint64_t count =
            induction ? count_iterations(&(Counter){index, routine, loop, induction, 0}, &work) : 0;
        if (count && slowest_stream(induction))
            return stated_step(induction, slowest_stream(induction)) / count;
    }
    return 0;
}

uint64_t iterations_per_turn(const CodeIndex *index, const LoopCopy *copy, const LoopWork *work,
                             const Induction *induction) {
    Counter counter = {index, copy->routine, copy->loop, induction, 0};
    const Stream *slowest = slowest_stream(induction);
    if (!work->vector_bits || !slowest)
        return count_iterations(&counter, work);
    uint64_t step = stated_step(induction, slowest), stride = least_scalar_stride(index, copy);
    if (stride && step % stride == 0)
        return step / stride;
    unsigned sizes = work->element_sizes;
    if (sizes && !(sizes & (sizes - 1))) {
        counter.element_bytes = sizes;
        return count_iterations(&counter, work);
    }
    /* With elements of several sizes, the array that moves least has the narrowest. */
    unsigned scalar = remainder_sizes(&counter, slowest), narrowest = scalar & -scalar;
    bool agrees = narrowest && narrowest == (sizes & -sizes) &&
                  bytes_used_per_turn(induction, slowest) == step;
    return agrees ? step / narrowest : count_iterations(&counter, work);
}
