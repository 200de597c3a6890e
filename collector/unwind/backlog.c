#include "collector/unwind/backlog.h"

#include "collector/unwind/live_memory.h"
#include "collector/unwind/sightings.h"
#include "common/clock.h"

#define MEMORY_NS (3 * SECOND_NS) /* for how long evidence is kept */
#define LOOK_INTERVAL_NS (2 * MILLISECOND_NS)
/* Samples of a thread that are no further apart than this are neighbours. */
#define NEIGHBOUR_NS (8 * MILLISECOND_NS)

enum {
    DEEP_FRAMES = 16,   /* a frame with this many below it outlives them by far */
    OVERLAP_FRAMES = 8, /* so many frames under a deep one must agree with other evidence */
    MARK_LIMIT = 32,
    LOOKS_PER_TICK = 4,
    /* A frame that has been seen this often is looked at a third as often. */
    FAMILIAR_SIGHTINGS = 256,
    /* Looking takes no more than one part in this of a thread's time. */
    LOOK_COST_RATIO = 50,
};

/* A word that a call left on the stack, and that stays until it returns. */
typedef struct {
    uint64_t address, word;
} Mark;

typedef struct {
    OpenSample open;
    Mark marks[MARK_LIMIT];
    unsigned mark_count;
    size_t bytes;
    Judgement judgement;
    Id callers;
    Frame frames[]; /* and then the leaves */
} Held;

struct Backlog {
    BacklogTools *tools;
    const LiveThread *thread;
    Sightings *sightings;
    Path *path;
    GPtrArray *held;    /* in order of time */
    unsigned unlooked;  /* so many of the last came since the previous look */
    uint64_t latest_ns; /* of any sample */
    uint64_t held_ns;   /* of the last that was held */
    uint64_t look_due_ns;
};

static uint64_t clock_thread_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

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

/* Keeps the return addresses and saved registers of the frames just under the boundary. */
static void take_marks(Held *held, Memory *copy) {
    for (const Frame *frame = boundary(held) - 1; frame >= boundary(held) - OVERLAP_FRAMES;
         frame--) {
        const Rule *rule = frame->rule;
        if (rule->kind != RULE_SIMPLE || rule->cfa.load)
            continue;
        for (unsigned i = 0; i < rule->saved_count && held->mark_count < MARK_LIMIT; i++) {
            Mark *mark = &held->marks[held->mark_count];
            mark->address = frame->place + rule->saved[i].offset;
            held->mark_count += rule->saved[i].base == BASE_CFA && rule->saved[i].load &&
                                memory_read(copy, mark->address, &mark->word);
        }
    }
}

void backlog_hold(Backlog *backlog, const OpenSample *open, Memory *copy) {
    size_t frame_bytes = open->walk.count * sizeof(Frame);
    size_t bytes = sizeof(Held) + frame_bytes + open->leaf_count * sizeof(Id);
    Held *held = g_malloc(bytes);
    *held = (Held){.open = *open, .bytes = bytes};
    held->open.walk.frames = memcpy(held->frames, open->walk.frames, frame_bytes);
    held->open.leaves =
        memcpy(held->frames + open->walk.count, open->leaves, open->leaf_count * sizeof(Id));
    if (is_deep(held))
        take_marks(held, copy);
    g_ptr_array_add(backlog->held, held);
    backlog->tools->held_bytes += bytes;
    backlog->unlooked++;
    backlog->latest_ns = backlog->held_ns = open->time_ns;
}

/* A stack that truly ends short of the root is evidence too: of callers that cannot be named. */
static void add_sighting(Backlog *backlog, Walk walk, uint64_t time_ns) {
    path_intern(backlog->path, walk_outer(walk, backlog->tools->experiment), walk.frames + 1,
                walk.count - 1);
    sightings_add(backlog->sightings, backlog->path, walk.frames, walk.count, time_ns);
}

void backlog_witness(Backlog *backlog, Walk walk, uint64_t time_ns) {
    backlog->latest_ns = time_ns;
    if (walk.count)
        add_sighting(backlog, walk, time_ns);
}

static bool marks_stand(const Held *held, Memory *memory) {
    for (unsigned i = held->mark_count; i--;) {
        uint64_t word;
        if (!memory_read(memory, held->marks[i].address, &word) || word != held->marks[i].word)
            return false;
    }
    return true;
}

/* Whether a walk of live memory from `held`'s boundary shows a stack that could have been. */
static bool is_credible(Backlog *backlog, const Held *held, Walk walk) {
    return walk.count > 1 && frames_coincide(walk.frames, boundary(held)) &&
           (walk.end == WALK_WHOLE || walk.frames[walk.count - 1].rule->kind == RULE_NONE) &&
           call_sites_allow(backlog->tools->call_sites, walk);
}

static void look_above(Backlog *backlog, const Held *held) {
    LiveMemory live;
    Memory *memory = live_memory_open(&live, backlog->thread, &(Snapshot){0});
    uint64_t time_ns = clock_now_ns();
    if (!marks_stand(held, memory))
        return;
    Position position = held->open.position;
    Walk walk =
        walker_walk(backlog->tools->walker, backlog->thread->process->space, memory, &position);
    if (is_credible(backlog, held, walk))
        add_sighting(backlog, walk, time_ns);
}

/* A deep frame has marks that tell whether it still stands. For any other, the only sign is that
 * the thread's latest sample was under it. Gives how often the newest boundary has been seen. */
static unsigned look_above_newest(Backlog *backlog) {
    unsigned familiarity = 0, looks = 0, count = MIN(backlog->unlooked, backlog->held->len);
    for (unsigned age = 0; age < count && looks < LOOKS_PER_TICK; age++) {
        const Held *held = backlog->held->pdata[backlog->held->len - 1 - age];
        uint64_t seen_ns;
        unsigned sightings = sightings_count(backlog->sightings, boundary(held), &seen_ns);
        if (!age)
            familiarity = sightings;
        if (held->open.time_ns == backlog->latest_ns ||
            (is_deep(held) && seen_ns < held->open.time_ns)) {
            look_above(backlog, held);
            looks++;
        }
    }
    backlog->unlooked = 0;
    return familiarity;
}

uint64_t backlog_look(Backlog *backlog, uint64_t now_ns) {
    if (!backlog->held->len)
        return NEVER_NS;
    uint64_t start_ns = clock_now_ns();
    /* A look that is nearly due goes along, so that threads share the collector's wakes. */
    if (MAX(now_ns, start_ns) + LOOK_INTERVAL_NS / 2 <= backlog->look_due_ns)
        return backlog->look_due_ns;
    uint64_t cpu_ns = clock_thread_ns();
    bool familiar = look_above_newest(backlog) >= FAMILIAR_SIGHTINGS;
    uint64_t interval_ns =
        MAX(LOOK_INTERVAL_NS * (familiar ? 3 : 1), (clock_thread_ns() - cpu_ns) * LOOK_COST_RATIO);
    /* At a steady pace, looks could fall in step with the program. */
    double jitter = g_rand_double_range(backlog->tools->random, 0.5, 1.5);
    return backlog->look_due_ns = start_ns + (uint64_t)((double)interval_ns * jitter);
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

static bool is_whole(const Experiment *experiment, Id stack) {
    while (stack && experiment->stacks.at[stack].location)
        stack = experiment->stacks.at[stack].caller;
    return !stack;
}

void backlog_settle(Backlog *backlog, uint64_t time_ns) {
    Experiment *experiment = backlog->tools->experiment;
    Held **held = (Held **)backlog->held->pdata;
    unsigned count = 0;
    for (; count < backlog->held->len && held[count]->open.time_ns < time_ns; count++) {
        Held *next = held[count];
        next->judgement = sightings_judge(backlog->sightings, boundary(next), is_deep(next),
                                          next->open.time_ns, &next->callers);
        if (count)
            borrow_callers(backlog, next, held[count - 1]);
    }
    for (unsigned i = count; i-- > 1;)
        borrow_callers(backlog, held[i - 1], held[i]);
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
    sightings_expire(backlog->sightings, now_ns - MIN(now_ns, MEMORY_NS));
    return backlog->held->len || backlog->held_ns + MEMORY_NS > now_ns;
}
