#include "collector/unwind/unwinder.h"

#include <linux/perf_event.h>

#include "collector/unwind/live_memory.h"
#include "collector/unwind/locate.h"
#include "collector/unwind/path.h"
#include "common/clock.h"

struct Unwinder {
    Experiment *experiment;
    bool live;
    Rules *rules;
    Walker *walker;
    GHashTable *paths; /* LiveThread → Path */
};

/* A run of addresses in the kernel's own walk. */
typedef struct {
    const uint64_t *at;
    size_t count;
} Chain;

Unwinder *unwinder_new(Experiment *experiment, bool live) {
    Unwinder *unwinder = g_new0(Unwinder, 1);
    unwinder->experiment = experiment;
    unwinder->live = live;
    unwinder->rules = rules_new(experiment);
    unwinder->walker = walker_new(unwinder->rules);
    unwinder->paths = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)path_free);
    return unwinder;
}

void unwinder_free(Unwinder *unwinder) {
    if (!unwinder)
        return;
    g_hash_table_unref(unwinder->paths);
    walker_free(unwinder->walker);
    rules_free(unwinder->rules);
    g_free(unwinder);
}

static Chain chain_part(const RawSample *raw, uint64_t context) {
    size_t start = 0;
    while (start < raw->chain_length && raw->chain[start] != context)
        start++;
    if (start++ == raw->chain_length)
        return (Chain){0};
    size_t end = start;
    while (end < raw->chain_length && raw->chain[end] < PERF_CONTEXT_MAX)
        end++;
    return (Chain){raw->chain + start, end - start};
}

/* The Stack of the walk's frames but for the `skip` innermost. */
static Id intern_walk(Unwinder *unwinder, LiveThread *thread, Walk walk, size_t skip) {
    Path *path = g_hash_table_lookup(unwinder->paths, thread);
    if (!path) {
        path = path_new(unwinder->experiment, unwinder->rules);
        g_hash_table_insert(unwinder->paths, thread, path);
    }
    Id outer = walk.end == WALK_WHOLE ? 0 : experiment_truncated_root(unwinder->experiment);
    return path_intern(path, outer, walk.frames + skip, walk.count - MIN(skip, walk.count));
}

static Id push(Unwinder *unwinder, Id stack, AddressSpace *space, uint64_t address) {
    return experiment_add_stack(unwinder->experiment,
                                (Stack){stack, locate(unwinder->experiment, space, address)});
}

void unwinder_add_sample(Unwinder *unwinder, LiveThread *thread, AddressSpace *kernel,
                         const RawSample *raw, uint64_t leaf, Sample sample) {
    AddressSpace *space = thread->process->space;
    Position position = {.registers = raw->user.registers};
    Memory memory = snapshot_memory(&raw->user);
    Chain user = chain_part(raw, PERF_CONTEXT_USER), inner = chain_part(raw, PERF_CONTEXT_KERNEL);
    Walk walk = user.count && !memory.size
                    ? walker_follow(unwinder->walker, space, user.at, user.count)
                    : walker_walk(unwinder->walker, space, &memory, &position);
    sample.stack = intern_walk(unwinder, thread, walk, 1);
    if (walk.count || !raw->in_kernel)
        sample.stack = push(unwinder, sample.stack, space, leaf);
    if (raw->in_kernel && !inner.count)
        inner = (Chain){&raw->ip, 1};
    for (size_t i = inner.count; i--;)
        sample.stack = push(unwinder, sample.stack, kernel, inner.at[i] - (i > 0));
    experiment_add_sample(unwinder->experiment, sample);
}

Id unwinder_stopped_stack(Unwinder *unwinder, LiveThread *thread, const Snapshot *snapshot) {
    LiveMemory live;
    Memory copy = snapshot_memory(snapshot);
    Memory *memory = unwinder->live ? live_memory_open(&live, thread, snapshot) : &copy;
    Position position = {.registers = snapshot->registers, .returning = true};
    Walk walk = walker_walk(unwinder->walker, thread->process->space, memory, &position);
    return intern_walk(unwinder, thread, walk, 0);
}

void unwinder_forget(Unwinder *unwinder, LiveThread *thread) {
    g_hash_table_remove(unwinder->paths, thread);
}

uint64_t unwinder_tick(Unwinder *unwinder G_GNUC_UNUSED, uint64_t now_ns G_GNUC_UNUSED) {
    return NEVER_NS;
}

void unwinder_flush(Unwinder *unwinder G_GNUC_UNUSED, uint64_t now_ns G_GNUC_UNUSED,
                    bool last G_GNUC_UNUSED) {}
