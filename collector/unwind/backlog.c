#include "collector/unwind/backlog.h"

#include "collector/unwind/look.h"
#include "collector/unwind/sightings.h"
#include "common/clock.h"

constexpr uint64_t MEMORY_NS = 3 * SECOND_NS; /* for how long evidence is kept */
/* Samples of a thread that are no further apart than this are neighbours. */
constexpr uint64_t NEIGHBOUR_NS = 8 * MILLISECOND_NS;
/* The mean time between looks; and once the callers have long been the same. */
constexpr uint64_t LOOK_INTERVAL_NS = 2 * MILLISECOND_NS;
constexpr uint64_t STEADY_INTERVAL_NS = 8 * MILLISECOND_NS;
/* A prompt look comes up to this long after the sample that is expected. */
constexpr uint64_t PROMPT_JITTER_NS = 40 * MICROSECOND_NS;
/* Looks stay prompt for this long after a sample that needed it. */
constexpr uint64_t PROMPT_FOR_NS = 50 * MILLISECOND_NS;

enum {
    DEEP_FRAMES = 16, /* a frame with this many below it outlives them by far */
    LOOKS_PER_TICK = 4,
    FAMILIAR_SIGHTINGS = 32,
    STEADY_SIGHTINGS = 256,
};

typedef struct {
    OpenSample open;
    Marks marks; /* of a deep one */
    size_t bytes;
    uint64_t previous_ns; /* of the thread's sample before it, held or not */
    Id own_callers;       /* as read while all its marks still stood, or 0 */
    Judgement judgement;
    Id callers;
    Frame frames[]; /* and then the leaves */
} Held;

struct Backlog {
    BacklogTools *tools;
    const LiveThread *thread;
    Sightings *sightings;
    Path *path;
    GPtrArray *held;               /* in order of time */
    unsigned unlooked;             /* so many of the last came since the previous look */
    uint64_t latest_ns, period_ns; /* of its samples, held or not */
    uint64_t held_ns;              /* of the last that was held */
    uint64_t look_due_ns, prompt_until_ns, expiry_due_ns;
    bool steady;
    /* Marks are taken to identify a call, until the same ones turn up under two callers. */
    Marks last_marks;
    Id last_callers;
    uint64_t marks_doubted_until_ns;
};

Id open_sample_stack(const OpenSample *open, Experiment *experiment, Path *path, Id callers) {
    size_t count = open->walk.count;
    Id stack = path_intern(path, callers, open->walk.frames + 1, count ? count - 1 : 0);
    for (size_t i = 0; i < open->leaf_count; i++)
        stack = experiment_add_stack(experiment, (Stack){stack, open->leaves[i]});
    return stack;
}

Backlog *backlog_new(BacklogTools *tools, const LiveThread *thread) {
    Backlog backlog = {.tools = tools,
                       .thread = thread,
                       .sightings = sightings_new(),
                       .path = path_new(tools->experiment, tools->rules),
                       .held = g_ptr_array_new_with_free_func(g_free)};
    return g_memdup2(&backlog, sizeof backlog);
}

void backlog_free(Backlog *backlog) {
    if (!backlog)
        return;
    sightings_free(backlog->sightings);
    path_free(backlog->path);
    g_ptr_array_unref(backlog->held);
    g_free(backlog);
}

/* The frame whose caller is missing. */
static const Frame *boundary(const Held *held) {
    return &held->frames[held->open.walk.count - 1];
}

static bool is_deep(const Held *held) {
    return held->open.walk.count >= DEEP_FRAMES;
}

static void note_sample(Backlog *backlog, uint64_t time_ns) {
    uint64_t gap_ns = time_ns - backlog->latest_ns;
    /* A long gap, in which the thread was off its CPU or in the kernel, says little. */
    uint64_t period_ns = backlog->period_ns ? backlog->period_ns : NEIGHBOUR_NS;
    backlog->period_ns = gap_ns < period_ns * 7 / 8
                             ? gap_ns
                             : (period_ns * 7 + MIN(gap_ns, period_ns * 33 / 32)) / 8;
    backlog->latest_ns = time_ns;
}

void backlog_hold(Backlog *backlog, const OpenSample *open, Memory *copy) {
    size_t frame_bytes = open->walk.count * sizeof(Frame);
    size_t bytes = sizeof(Held) + frame_bytes + open->leaf_count * sizeof(Id);
    Held *held = g_malloc(bytes);
    *held = (Held){.open = *open, .bytes = bytes, .previous_ns = backlog->latest_ns};
    held->open.walk.frames = memcpy(held->frames, open->walk.frames, frame_bytes);
    held->open.leaves =
        memcpy(held->frames + open->walk.count, open->leaves, open->leaf_count * sizeof(Id));
    if (is_deep(held))
        marks_take(&held->marks, open->walk, copy);
    g_ptr_array_add(backlog->held, held);
    backlog->tools->held_bytes += bytes;
    backlog->unlooked++;
    backlog->held_ns = open->time_ns;
    note_sample(backlog, open->time_ns);
}

/* The Stack above the walk's first frame. */
static Id intern_callers(Backlog *backlog, Walk walk) {
    return path_intern(backlog->path, walk_outer(walk, backlog->tools->experiment), walk.frames + 1,
                       walk.count - 1);
}

/* A stack that truly ends short of the root is evidence too: of callers that cannot be named. */
void backlog_witness(Backlog *backlog, Walk walk, uint64_t time_ns) {
    note_sample(backlog, time_ns);
    if (!walk.count)
        return;
    intern_callers(backlog, walk);
    sightings_add(backlog->sightings, backlog->path, walk.frames, walk.count, time_ns);
}

static LookResult look(Backlog *backlog, const Held *held, Walk *walk, Id *callers) {
    LookResult result =
        look_above(backlog->tools->walker, backlog->tools->call_sites, backlog->thread,
                   boundary(held), held->open.position, &held->marks, walk);
    if (result != LOOK_FAILED)
        *callers = intern_callers(backlog, *walk);
    if (result != LOOK_SAME_CALLS)
        return result;
    if (*callers != backlog->last_callers && marks_equal(&held->marks, &backlog->last_marks))
        backlog->marks_doubted_until_ns = held->open.time_ns + MEMORY_NS;
    backlog->last_marks = held->marks;
    backlog->last_callers = *callers;
    return result;
}

static void gather_evidence(Backlog *backlog, Held *held) {
    Walk walk;
    Id callers;
    uint64_t time_ns = clock_now_ns();
    LookResult result = look(backlog, held, &walk, &callers);
    if (result != LOOK_FAILED)
        sightings_add(backlog->sightings, backlog->path, walk.frames, walk.count, time_ns);
    Familiarity known = sightings_familiarity(backlog->sightings, boundary(held));
    backlog->steady = known.streak >= STEADY_SIGHTINGS;
    if (!is_deep(held) || known.streak >= FAMILIAR_SIGHTINGS ||
        held->open.time_ns < backlog->marks_doubted_until_ns)
        return;
    backlog->prompt_until_ns = time_ns + PROMPT_FOR_NS;
    if (result == LOOK_SAME_CALLS)
        held->own_callers = callers;
    /* A second look at once shows whether callers change faster than the marks do. */
    if (result == LOOK_SAME_CALLS && known.varied)
        look(backlog, held, &walk, &callers);
}

/* The outer frames of a deep stack may change within a millisecond, so they are best read just
 * after each sample. Otherwise looks come at random, lest they fall in step with the program. */
static uint64_t next_look_ns(Backlog *backlog, uint64_t now_ns) {
    double chance = g_rand_double(backlog->tools->random);
    uint64_t period_ns = MAX(backlog->period_ns, MILLISECOND_NS / 2);
    uint64_t since_ns = now_ns - backlog->latest_ns;
    if (now_ns < backlog->prompt_until_ns && since_ns < NEIGHBOUR_NS) {
        bool late = since_ns >= period_ns && since_ns < period_ns + period_ns / 8;
        return now_ns + (late ? 0 : period_ns - since_ns % period_ns) +
               (uint64_t)(chance * PROMPT_JITTER_NS);
    }
    uint64_t interval_ns = backlog->steady ? STEADY_INTERVAL_NS : LOOK_INTERVAL_NS;
    return now_ns + (uint64_t)((0.5 + chance) * (double)interval_ns);
}

uint64_t backlog_look(Backlog *backlog, uint64_t now_ns) {
    GPtrArray *all = backlog->held;
    if (!all->len)
        return NEVER_NS;
    /* A look that is nearly due goes along, so that threads share the collector's wakes. */
    if (now_ns + LOOK_INTERVAL_NS / 2 < backlog->look_due_ns)
        return backlog->look_due_ns;
    /* A deep frame has marks that tell whether it still stands. For any other, the only sign is
     * that the thread's latest sample was under it. */
    unsigned count = MIN(MIN(backlog->unlooked, all->len), LOOKS_PER_TICK);
    for (unsigned age = 0; age < count && !(age && backlog->steady); age++) {
        Held *held = all->pdata[all->len - 1 - age];
        if (held->open.time_ns == backlog->latest_ns ||
            (is_deep(held) &&
             sightings_familiarity(backlog->sightings, boundary(held)).last_ns < now_ns))
            gather_evidence(backlog, held);
    }
    backlog->unlooked = 0;
    return backlog->look_due_ns = next_look_ns(backlog, clock_now_ns());
}

/* Gives `held` the callers that its boundary frame had in a neighbouring sample, if the frames
 * under it are the same there too. This carries evidence down a deepening stack. */
static void borrow_callers(Backlog *backlog, Held *held, const Held *neighbour) {
    uint64_t time_ns = held->open.time_ns, other_ns = neighbour->open.time_ns;
    if (held->judgement != CALLERS_UNSEEN || neighbour->judgement != CALLERS_KNOWN ||
        !is_deep(held) || MAX(time_ns, other_ns) - MIN(time_ns, other_ns) > NEIGHBOUR_NS)
        return;
    const Frame *frame = boundary(neighbour), *lowest = neighbour->frames + OVERLAP_FRAMES;
    while (frame >= lowest && !frames_coincide(frame, boundary(held)))
        frame--;
    if (frame < lowest)
        return;
    for (int i = 1; i <= OVERLAP_FRAMES; i++)
        if (!frames_coincide(frame - i, boundary(held) - i))
            return;
    held->callers =
        path_intern(backlog->path, neighbour->callers, frame + 1, boundary(neighbour) - frame);
    held->judgement = CALLERS_KNOWN;
}

/* Likely callers are taken only if the thread was never seen to leave the frame in between. */
static void learn_from(Backlog *backlog, Held *held, const Held *neighbour) {
    bool adjacent = held->previous_ns == neighbour->open.time_ns ||
                    neighbour->previous_ns == held->open.time_ns;
    if (held->judgement == CALLERS_LIKELY && neighbour->judgement == CALLERS_KNOWN && adjacent &&
        frames_coincide(boundary(held), boundary(neighbour)))
        held->judgement = CALLERS_KNOWN;
    borrow_callers(backlog, held, neighbour);
}

static void judge(Backlog *backlog, Held *held) {
    held->judgement = sightings_judge(backlog->sightings, boundary(held), is_deep(held),
                                      held->open.time_ns, &held->callers);
    if (held->own_callers && held->open.time_ns >= backlog->marks_doubted_until_ns &&
        !sightings_familiarity(backlog->sightings, boundary(held)).alternating) {
        held->judgement = CALLERS_KNOWN;
        held->callers = held->own_callers;
    }
}

static bool is_whole(const Experiment *experiment, Id stack) {
    while (stack && experiment->stacks.at[stack].location)
        stack = experiment->stacks.at[stack].caller;
    return !stack;
}

void backlog_settle(Backlog *backlog, uint64_t time_ns) {
    Experiment *experiment = backlog->tools->experiment;
    Held **held = (Held **)backlog->held->pdata;
    unsigned count = 0, judged = 0;
    while (count < backlog->held->len && held[count]->open.time_ns < time_ns)
        count++;
    /* Those that stay may lend evidence to those that go. */
    for (; count && judged < backlog->held->len; judged++) {
        judge(backlog, held[judged]);
        if (judged)
            learn_from(backlog, held[judged], held[judged - 1]);
    }
    for (unsigned i = judged; i-- > 1;)
        learn_from(backlog, held[i - 1], held[i]);
    Id truncated = count ? experiment_truncated_root(experiment) : 0, checked = 0;
    bool whole = true;
    for (unsigned i = 0; i < count; i++) {
        Sample sample = held[i]->open.sample;
        Id callers = held[i]->judgement == CALLERS_KNOWN ? held[i]->callers : truncated;
        if (callers != checked)
            whole = is_whole(experiment, checked = callers);
        sample.flags |= whole ? SAMPLE_COMPLETED : 0;
        sample.stack = open_sample_stack(&held[i]->open, experiment, backlog->path, callers);
        experiment_add_sample(experiment, sample);
        backlog->tools->held_bytes -= held[i]->bytes;
    }
    g_ptr_array_remove_range(backlog->held, 0, count);
}

bool backlog_expire(Backlog *backlog, uint64_t now_ns) {
    if (now_ns >= backlog->expiry_due_ns) {
        sightings_expire(backlog->sightings, now_ns - MIN(now_ns, MEMORY_NS));
        backlog->expiry_due_ns = now_ns + MEMORY_NS / 2;
    }
    return backlog->held->len || backlog->held_ns + MEMORY_NS > now_ns;
}
