#include "collector/unwind/path.h"

typedef struct {
    const Rule *rule;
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
        g_array_index(path->nodes, Node, depth) = (Node){rule, stack};
    }
    return stack;
}

Id path_prefix(const Path *path, size_t depth) {
    return depth ? g_array_index(path->nodes, Node, depth - 1).stack : path->outer;
}
