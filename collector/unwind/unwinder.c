#include "collector/unwind/unwinder.h"

#include <linux/perf_event.h>

#include "collector/allowance.h"
#include "collector/unwind/backlog.h"
#include "collector/unwind/frame_sizes.h"
#include "collector/unwind/live_memory.h"
#include "collector/unwind/locate.h"
#include "collector/unwind/precedent.h"
#include "common/clock.h"

/* A sample is held for at least this long, so that there is evidence from after it as well. */
constexpr uint64_t HOLD_NS = 400 * MILLISECOND_NS;

/* Beyond this, samples are settled early. */
enum { HELD_BYTES_LIMIT = 64 << 20 };

/* Reading live memory may take this share of a CPU. Deep stacks come in phases, so it may run ahead
 * of that share by so much CPU time. */
enum { LOOK_PERCENT_A_THREAD = 4, LOOK_PERCENT_LIMIT = 25 };
constexpr uint64_t LOOK_ADVANCE_NS = 400 * MILLISECOND_NS;

struct Unwinder {
    BacklogTools tools;
    FrameSizes *frame_sizes;
    bool live;
    Allowance looks;
    GHashTable *habits;   /* LiveThread → Habit */
    GHashTable *backlogs; /* LiveThread → Backlog, for the few that need one */
    GArray *leaves;       /* of the sample in hand */
};

/* What a thread's next stack will mostly have in common with its last. */
typedef struct {
    Path *path;
    Precedent *precedent;
} Habit;

static void habit_free(Habit *habit) {
    path_free(habit->path);
    precedent_free(habit->precedent);
    g_free(habit);
}

/* A run of addresses in the kernel's own walk. */
typedef struct {
    const uint64_t *at;
    size_t count;
} Chain;

Unwinder *unwinder_new(Experiment *experiment, bool live) {
    Unwinder *unwinder = g_new0(Unwinder, 1);
    Rules *rules = rules_new(experiment);
    unwinder->tools = (BacklogTools){.experiment = experiment,
                                     .rules = rules,
                                     .walker = walker_new(rules),
                                     .call_sites = call_sites_new(rules),
                                     .random = g_rand_new_with_seed(clock_now_ns())};
    unwinder->frame_sizes = frame_sizes_new();
    unwinder->live = live;
    unwinder->looks = allowance_full(LOOK_ADVANCE_NS, clock_now_ns());
    unwinder->habits = g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)habit_free);
    unwinder->backlogs =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)backlog_free);
    unwinder->leaves = g_array_sized_new(false, false, sizeof(Id), 1);
    return unwinder;
}

void unwinder_free(Unwinder *unwinder) {
    if (!unwinder)
        return;
    g_array_unref(unwinder->leaves);
    g_hash_table_unref(unwinder->backlogs);
    g_hash_table_unref(unwinder->habits);
    frame_sizes_free(unwinder->frame_sizes);
    g_rand_free(unwinder->tools.random);
    call_sites_free(unwinder->tools.call_sites);
    walker_free(unwinder->tools.walker);
    rules_free(unwinder->tools.rules);
    g_free(unwinder);
}

static Chain chain_part(const RawSample *raw, uint64_t context) {
    size_t start = 0;
    while (start < raw->chain_length && raw->chain[start] != context)
        start++;
    if (start++ == raw->chain_length)
        return (Chain){};
    size_t end = start;
    while (end < raw->chain_length && raw->chain[end] < PERF_CONTEXT_MAX)
        end++;
    return (Chain){raw->chain + start, end - start};
}

static const Habit *habit_of(Unwinder *unwinder, LiveThread *thread) {
    Habit *habit = g_hash_table_lookup(unwinder->habits, thread);
    if (!habit) {
        habit = g_new(Habit, 1);
        *habit =
            (Habit){path_new(unwinder->tools.experiment, unwinder->tools.rules), precedent_new()};
        g_hash_table_insert(unwinder->habits, thread, habit);
    }
    return habit;
}

static void add_leaf(Unwinder *unwinder, AddressSpace *space, uint64_t address) {
    Id location = locate(unwinder->tools.experiment, space, address);
    g_array_append_val(unwinder->leaves, location);
}

static void add_kernel_leaves(Unwinder *unwinder, AddressSpace *kernel, const RawSample *raw) {
    Chain chain = chain_part(raw, PERF_CONTEXT_KERNEL);
    if (raw->in_kernel && !chain.count)
        chain = (Chain){&raw->ip, 1};
    for (size_t i = chain.count; i--;)
        add_leaf(unwinder, kernel, chain.at[i] - (i > 0));
}

static void settle_all(Unwinder *unwinder, uint64_t time_ns) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, unwinder->backlogs);
    for (void *backlog; g_hash_table_iter_next(&iterator, nullptr, &backlog);)
        backlog_settle(backlog, time_ns);
}

static void hold(Unwinder *unwinder, LiveThread *thread, const OpenSample *open, Memory *copy) {
    Backlog *backlog = g_hash_table_lookup(unwinder->backlogs, thread);
    if (!backlog) {
        backlog = backlog_new(&unwinder->tools, thread);
        g_hash_table_insert(unwinder->backlogs, thread, backlog);
    }
    backlog_hold(backlog, open, copy);
    for (uint64_t age_ns = HOLD_NS; unwinder->tools.held_bytes > HELD_BYTES_LIMIT; age_ns /= 2)
        settle_all(unwinder, age_ns ? open->time_ns - MIN(open->time_ns, age_ns) : NEVER_NS);
}

void unwinder_add_sample(Unwinder *unwinder, LiveThread *thread, AddressSpace *kernel,
                         const RawRecord *record, uint64_t leaf, Sample sample) {
    Experiment *experiment = unwinder->tools.experiment;
    AddressSpace *space = thread->process->space;
    const RawSample *raw = &record->sample;
    OpenSample open = {.sample = sample,
                       .time_ns = record->time_ns,
                       .position = {.registers = raw->user.registers}};
    Memory copy = snapshot_memory(&raw->user);
    const Habit *habit = habit_of(unwinder, thread);
    Chain chain = chain_part(raw, PERF_CONTEXT_USER);
    open.walk = chain.count && !copy.size
                    ? walker_follow(unwinder->tools.walker, space, chain.at, chain.count)
                    : walker_walk_again(unwinder->tools.walker, space, &copy, &open.position,
                                        habit->precedent);
    g_array_set_size(unwinder->leaves, 0);
    if (open.walk.count || !raw->in_kernel)
        add_leaf(unwinder, space, leaf || !chain.count ? leaf : chain.at[0]);
    add_kernel_leaves(unwinder, kernel, raw);
    open.leaves = (const Id *)unwinder->leaves->data;
    open.leaf_count = unwinder->leaves->len;

    if (open.walk.end == WALK_CUT && open.walk.frames[open.walk.count - 1].place) {
        hold(unwinder, thread, &open, &copy);
        return;
    }
    sample.stack =
        open_sample_stack(&open, experiment, habit->path, walk_outer(open.walk, experiment));
    experiment_add_sample(experiment, sample);
    Backlog *backlog = g_hash_table_lookup(unwinder->backlogs, thread);
    if (backlog)
        backlog_witness(backlog, open.walk, open.time_ns);
}

static Id intern_walk(Unwinder *unwinder, LiveThread *thread, Walk walk) {
    return path_intern(habit_of(unwinder, thread)->path,
                       walk_outer(walk, unwinder->tools.experiment), walk.frames, walk.count);
}

/* The frame pointer of the last frame, if the walk broke there for want of it. */
static bool infer_frame_pointer(Unwinder *unwinder, Walk walk, const Position *end, uint64_t *fp) {
    const Rule *rule = walk.count ? walk.frames[walk.count - 1].rule : nullptr;
    uint64_t bytes;
    if (!rule || rule->kind != RULE_SIMPLE || rule->cfa.base != REGISTER_FP ||
        registers_has(&end->registers, REGISTER_FP) ||
        !frame_sizes_find(unwinder->frame_sizes, rule, &bytes))
        return false;
    *fp = end->registers.value[REGISTER_SP] + bytes;
    return true;
}

Id unwinder_stopped_stack(Unwinder *unwinder, LiveThread *thread, const Snapshot *snapshot) {
    BacklogTools *tools = &unwinder->tools;
    LiveMemory live;
    Memory copy = snapshot_memory(snapshot);
    Memory *memory = unwinder->live ? live_memory_open(&live, thread, snapshot) : &copy;
    Position start = {.registers = snapshot->registers, .returning = true}, end = start;
    Walk walk = walker_walk(tools->walker, thread->process->space, memory, &end);
    uint64_t fp;
    if (infer_frame_pointer(unwinder, walk, &end, &fp)) {
        size_t certain = walk.count;
        registers_set(&start.registers, REGISTER_FP, fp);
        walk = walker_walk(tools->walker, thread->process->space, memory, &start);
        if (walk.end != WALK_WHOLE || !call_sites_allow(tools->call_sites, walk))
            walk = (Walk){walk.frames, MIN(walk.count, certain), WALK_BROKEN};
    }
    return intern_walk(unwinder, thread, walk);
}

Id unwinder_copied_stack(Unwinder *unwinder, LiveThread *thread, const Snapshot *snapshot) {
    Memory copy = snapshot_memory(snapshot);
    Position position = {.registers = snapshot->registers};
    return intern_walk(
        unwinder, thread,
        walker_walk(unwinder->tools.walker, thread->process->space, &copy, &position));
}

void unwinder_forget(Unwinder *unwinder, LiveThread *thread) {
    Backlog *backlog = g_hash_table_lookup(unwinder->backlogs, thread);
    if (backlog)
        backlog_settle(backlog, NEVER_NS);
    g_hash_table_remove(unwinder->backlogs, thread);
    g_hash_table_remove(unwinder->habits, thread);
}

uint64_t unwinder_tick(Unwinder *unwinder, uint64_t now_ns) {
    unsigned thread_count = g_hash_table_size(unwinder->backlogs);
    if (!unwinder->live || !thread_count)
        return NEVER_NS;
    unsigned percent = MIN(thread_count * LOOK_PERCENT_A_THREAD, LOOK_PERCENT_LIMIT);
    allowance_earn(&unwinder->looks, now_ns, 10 * percent);
    if (unwinder->looks.left_ns < 0)
        return now_ns + -unwinder->looks.left_ns * 100 / percent;
    uint64_t next_ns = NEVER_NS, cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, unwinder->backlogs);
    for (void *backlog; g_hash_table_iter_next(&iterator, nullptr, &backlog);) {
        uint64_t due_ns = backlog_look(backlog, now_ns);
        next_ns = MIN(next_ns, due_ns);
    }
    unwinder->looks.left_ns -= clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    return next_ns;
}

void unwinder_flush(Unwinder *unwinder, uint64_t now_ns, bool last) {
    settle_all(unwinder, last ? NEVER_NS : now_ns - MIN(now_ns, HOLD_NS));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, unwinder->backlogs);
    for (void *backlog; g_hash_table_iter_next(&iterator, nullptr, &backlog);)
        if (!backlog_expire(backlog, now_ns))
            g_hash_table_iter_remove(&iterator);
}
