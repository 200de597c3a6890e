#include "analyzer/data/advice.h"

#include <inttypes.h>

#include "analyzer/data/types.h"
#include "common/clock.h"

/* One side of the conflict. */
typedef struct {
    const Use *use;
    const Object *object;
    DataPart part;
} Side;

static Side side_of(const Profile *profile, const Use *use) {
    const Touch *touch = &use->example;
    return (Side){use, &profile->experiment->objects.at[touch->object],
                  data_part_at(data_names_of(profile), touch->object, touch->address, touch->size)};
}

static void side_clear(Side *side) {
    data_part_clear(&side->part);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

static uint64_t activity(const Use *use) {
    return use ? 1 + use->counts.reads + use->counts.writes : 0;
}

/* The busiest use of any of `bytes`, preferably a write. */
static const Use *writer_of(const GArray *uses, uint64_t bytes) {
    const Use *best = busiest_use(uses);
    uint64_t most = 0;
    FOR_EACH_USE (use, uses)
        if (use->counts.written_bytes & bytes && activity(use) > most)
            best = use, most = activity(use);
    return best;
}

/* The busiest use by another thread of other bytes, or null. */
static const Use *victim_of(const GArray *uses, const Use *writer) {
    const Use *best = nullptr;
    FOR_EACH_USE (use, uses)
        if (use->thread != writer->thread && !(use->counts.bytes & writer->counts.bytes) &&
            activity(use) > activity(best))
            best = use;
    return best;
}

/* The size of the elements, if the two sides lie in different ones of an array; else 0. */
static uint64_t parting_stride(const DataPart *a, const DataPart *b) {
    for (unsigned i = 0; i < MIN(a->subscript_count, b->subscript_count); i++) {
        if (a->subscripts[i].stride != b->subscripts[i].stride ||
            a->subscripts[i].array_offset != b->subscripts[i].array_offset)
            break;
        if (a->subscripts[i].index != b->subscripts[i].index)
            return a->subscripts[i].stride;
    }
    return 0;
}

static const char local_remedy[] =
    "let each thread work in a local variable and store the result once";

static void advise_elements(GString *text, const Side *writer, uint64_t stride) {
    const char *how = writer->part.fortran ? ""
                      : writer->object->type == OBJECT_HEAP
                          ? " (alignas(64) on the element type, and aligned_alloc or new)"
                          : " (alignas(64) on the element type)";
    if (stride % CACHELINE_BYTES == 0)
        g_string_printf(
            text,
            "The %" PRIu64
            "-byte elements straddle cachelines: start the array on a 64-byte boundary%s",
            stride, how);
    else
        g_string_printf(text,
                        "Give each thread's element its own cacheline: pad it from %" PRIu64
                        " to %" PRIu64 " bytes%s, or %s",
                        stride, cacheline_of(stride) + CACHELINE_BYTES, how, local_remedy);
}

/* Whether a thread uses more than one element of the line, as at the edge of its part of an array.
 */
static bool owns_runs(const Judgement *judgement, uint64_t stride) {
    for (guint i = 0; i < judgement->contenders->len; i++) {
        uint64_t bytes = g_array_index(judgement->contenders, Contender, i).touched;
        if ((uint64_t)(CACHELINE_BYTES - __builtin_clzll(bytes) - __builtin_ctzll(bytes)) > stride)
            return true;
    }
    return false;
}

static void advise_runs(GString *text, uint64_t stride) {
    g_string_printf(text,
                    "The threads' parts of the array meet in this cacheline: start the array on a "
                    "64-byte boundary "
                    "and share it out in multiples of %" PRIu64
                    " elements, or give each thread its own copy",
                    (uint64_t)CACHELINE_BYTES >> __builtin_ctzll(stride));
}

static void advise_neighbours(GString *text, const Side *writer, const Side *victim,
                              bool only_read) {
    g_string_printf(text,
                    only_read ? "Keep %s, which is only read, off the cacheline of %s: "
                              : "Put %s and %s on different cachelines: ",
                    victim->part.name, writer->part.name);
    g_string_append(text,
                    writer->part.fortran
                        ? "put 64 bytes of padding between them"
                        : "declare each with alignas(64), or put 64 bytes of padding between them");
}

static void advise_false(GString *text, const Profile *profile, const Judgement *judgement,
                         const GArray *uses) {
    const Use *writing = writer_of(uses, UINT64_MAX), *suffering = victim_of(uses, writing);
    g_auto(Side) writer = side_of(profile, writing);
    g_auto(Side) victim = side_of(profile, suffering ? suffering : writing);
    bool same = writer.use->variable == victim.use->variable &&
                writer.object->address == victim.object->address;
    uint64_t stride = same ? parting_stride(&writer.part, &victim.part) : 0;
    bool are_named = same ? writer.part.has_field && victim.part.has_field
                          : writer.object->variable && victim.object->variable;
    bool only_read =
        !(judgement_contender(judgement, victim.use->thread)->written & victim.use->counts.bytes);
    if (stride && owns_runs(judgement, stride))
        advise_runs(text, stride);
    else if (stride)
        advise_elements(text, &writer, stride);
    else if (are_named && suffering)
        advise_neighbours(text, &writer, &victim, only_read);
    else if (!same && writer.object->type == OBJECT_HEAP && victim.object->type == OBJECT_HEAP)
        g_string_assign(
            text,
            "Separate heap blocks lie side by side: allocate each with aligned_alloc(64, size), "
            "its size rounded up to 64 bytes, or in the thread that uses it");
    else
        g_string_printf(
            text,
            "Start each thread's data on a 64-byte boundary of its own, with alignas(64), "
            "aligned_alloc or padding, or %s",
            local_remedy);
}

static void advise_true(GString *text, const Profile *profile, const Judgement *judgement,
                        const GArray *uses) {
    g_auto(Side) writer = side_of(profile, writer_of(uses, judgement->common_bytes));
    bool is_named = writer.object->variable || writer.part.has_field;
    unsigned writers = 0;
    for (guint i = 0; i < judgement->contenders->len; i++)
        writers += (g_array_index(judgement->contenders, Contender, i).written &
                    judgement->common_bytes) != 0;
    g_string_printf(text, "Padding will not help, since the threads all use %s: ",
                    is_named ? writer.part.name : "the same bytes");
    bool is_lock = false;
    FOR_EACH_USE (use, uses)
        is_lock |= use->counts.in_lock && use->counts.bytes & judgement->common_bytes;
    g_string_append(
        text,
        is_lock ? "take the lock less often, or split it and the data that it guards"
        : writers == 1
            ? "write it less often, or let its readers keep a copy"
            : "give each thread its own copy and combine them at the end, or update it in batches");
}

char *sharing_advice(const Profile *profile, const Judgement *judgement, const GArray *uses) {
    GString *text = g_string_new(nullptr);
    (judgement->verdict == VERDICT_FALSE ? advise_false : advise_true)(text, profile, judgement,
                                                                       uses);
    if (judgement->interleaving.visit_gap_ns)
        g_string_append_printf(text,
                               ". The line changed hands only every %" PRIu64
                               " microseconds or so, so expect a small gain",
                               MAX(judgement->interleaving.visit_gap_ns / MICROSECOND_NS, 1));
    return g_string_free(text, false);
}
