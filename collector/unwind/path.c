#include "collector/unwind/path.h"

#include "common/isa/instruction.h"

typedef struct {
    const Rule *rule;
    uint64_t place; /* of the frame, when it was first seen */
    Id stack;
} Node;

struct Path {
    Experiment *experiment;
    Rules *rules;
    Id outer;
    GArray *nodes; /* outermost first */
};

Path *path_new(Experiment *experiment, Rules *rules) {
    Path path = {experiment, rules, 0, g_array_new(false, false, sizeof(Node))};
    return g_memdup2(&path, sizeof path);
}

void path_free(Path *path) {
    if (!path)
        return;
    g_array_unref(path->nodes);
    g_free(path);
}

Id path_intern(Path *path, Id outer, const Frame *frames, size_t count) {
    size_t depth = 0, known = outer == path->outer ? MIN(count, path->nodes->len) : 0;
    const Node *old = (const Node *)path->nodes->data;
    while (depth < known && old[depth].rule == frames[count - 1 - depth].rule)
        depth++;
    Id stack = depth ? old[depth - 1].stack : outer;
    path->outer = outer;
    g_array_set_size(path->nodes, count);
    for (; depth < count; depth++) {
        Rule *rule = frames[count - 1 - depth].rule;
        stack = experiment_add_stack(path->experiment,
                                     (Stack){stack, rules_location(path->rules, rule)});
        g_array_index(path->nodes, Node, depth) =
            (Node){rule, frames[count - 1 - depth].place, stack};
    }
    return stack;
}

void path_prefetch(const Path *path, const Memory *copy) {
    for (size_t depth = path->nodes->len; depth--;) {
        uint64_t offset = g_array_index(path->nodes, Node, depth).place - copy->start;
        if (offset < MAX_SAVED_BYTES || offset > copy->size)
            continue;
        __builtin_prefetch(copy->bytes + offset - 1);
        __builtin_prefetch(copy->bytes + offset - MAX_SAVED_BYTES);
    }
}

Id path_prefix(const Path *path, size_t depth) {
    return depth ? g_array_index(path->nodes, Node, depth - 1).stack : path->outer;
}
