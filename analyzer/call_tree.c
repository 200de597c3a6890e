#include "analyzer/call_tree.h"

#include "analyzer/code/hooks.h"
#include "analyzer/numbering.h"

typedef struct {
    CallTree *tree;
    const Profile *profile;
    Numbering *children; /* by parent and function or loop: the child's node, less 1 */
    GArray *loops;       /* scratch */
} Builder;

static uint32_t add_node(CallTree *tree, uint32_t parent, Id function, uint32_t loop) {
    CallNode node = {parent, call_tree_node(tree, parent)->level + 1, function, loop, 0};
    return g_array_append_val(tree->nodes, node)->len - 1;
}

static CallTree *new_empty_tree(const Selection *selection) {
    CallTree *tree = g_new(CallTree, 1);
    tree->nodes = g_array_set_size(g_array_new(false, true, sizeof(CallNode)), 1);
    tree->costs = costs_new(selection);
    return tree;
}

void call_tree_free(CallTree *tree) {
    if (!tree)
        return;
    g_array_unref(tree->nodes);
    costs_free(tree->costs);
    g_free(tree);
}

static uint32_t find_child(Builder *builder, uint32_t parent, Id function, uint32_t loop) {
    /* Ids stay far below 2^31, so a complemented loop is no function's. */
    uint32_t node = 1 + numbering_of(builder->children, parent, loop == NO_KEY ? function : ~loop);
    return node < builder->tree->nodes->len ? node
                                            : add_node(builder->tree, parent, function, loop);
}

static uint32_t descend_loops(Builder *builder, uint32_t node, const Frame *frame) {
    GArray *loops = g_array_set_size(builder->loops, 0);
    for (uint32_t loop = loop_of_frame(builder->profile, frame); loop != NO_KEY;
         loop = loop_outer(builder->profile, loop))
        g_array_append_val(loops, loop);
    for (unsigned i = loops->len; i-- > 0;)
        node = find_child(builder, node, frame->function, g_array_index(loops, uint32_t, i));
    return node;
}

/* For each function, the first that has its name. */
static Id *find_namesakes(const Profile *profile) {
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    Id *firsts = g_new(Id, profile->experiment->functions.count);
    for (Id function = 0; function < profile->experiment->functions.count; function++) {
        char *name = (char *)profile_function_name(profile, function);
        if (!g_hash_table_contains(by_name, name))
            g_hash_table_insert(by_name, name, GUINT_TO_POINTER(function));
        firsts[function] = GPOINTER_TO_UINT(g_hash_table_lookup(by_name, name));
    }
    return firsts;
}

CallTree *call_tree_new(const Selection *selection, CallTreeShape shape) {
    const Profile *profile = selection->profile;
    g_autoptr(Costs) frames = costs_of_frames(selection);
    g_autoptr(Numbering) children = numbering_new();
    g_autoptr(GArray) loops = g_array_new(false, false, sizeof(uint32_t));
    g_autofree Id *namesakes = shape == CALL_TREE_NAMES ? find_namesakes(profile) : nullptr;
    g_autofree uint32_t *frame_nodes = g_new0(uint32_t, profile->frames.count);
    CallTree *tree = new_empty_tree(selection);
    Builder builder = {tree, profile, children, loops};

    for (Id id = 1; id < profile->frames.count; id++) {
        if (!costs_has(frames, id))
            continue;
        const Frame *frame = &profile->frames.at[id];
        Id function = namesakes ? namesakes[frame->function] : frame->function;
        uint32_t node = find_child(&builder, frame_nodes[frame->parent], function, NO_KEY);
        frame_nodes[id] = shape == CALL_TREE_LOOPS ? descend_loops(&builder, node, frame) : node;
        costs_add(tree->costs, frame_nodes[id], costs_self(frames, id), costs_self(frames, id));
    }
    for (uint32_t node = tree->nodes->len - 1; node > 0; node--)
        costs_add(tree->costs, call_tree_node(tree, node)->parent, nullptr,
                  costs_total(tree->costs, node));
    return tree;
}

/* A stack on its way from its leaf to its root. Walkers are numbered as their leaves' nodes. */
typedef struct {
    uint32_t at;   /* the next node of the original tree */
    uint32_t next; /* the next walker at the same node of the inverted tree */
} Walker;

typedef struct {
    const CallTree *original;
    CallTree *inverted;
    Walker *walkers;
    GArray *first_walkers; /* by node of the inverted tree */
    uint32_t *newest;      /* by function: its newest node in the inverted tree */
} Inversion;

static void advance(Inversion *inversion, uint32_t from, uint32_t leaf) {
    Walker *walker = &inversion->walkers[leaf];
    const CallNode *caller = call_tree_node(inversion->original, walker->at);
    uint32_t *child = &inversion->newest[caller->function];
    if (!*child || call_tree_node(inversion->inverted, *child)->parent != from) {
        *child = add_node(inversion->inverted, from, caller->function, NO_KEY);
        g_array_set_size(inversion->first_walkers, *child + 1);
    }
    const Cost *cost = costs_self(inversion->original->costs, leaf);
    costs_add(inversion->inverted->costs, *child, cost, from ? cost : nullptr);
    uint32_t *first = &g_array_index(inversion->first_walkers, uint32_t, *child);
    *walker = (Walker){.at = caller->parent, .next = *first};
    *first = leaf;
}

static void add_callers(Inversion *inversion, uint32_t node) {
    uint32_t leaf = g_array_index(inversion->first_walkers, uint32_t, node);
    if (!inversion->walkers[leaf].next) {
        call_tree_node(inversion->inverted, node)->rest = inversion->walkers[leaf].at;
        return;
    }
    while (leaf) {
        uint32_t next = inversion->walkers[leaf].next;
        if (inversion->walkers[leaf].at)
            advance(inversion, node, leaf);
        leaf = next;
    }
}

CallTree *call_tree_invert(const CallTree *tree) {
    const Selection *selection = costs_selection(tree->costs);
    g_autofree Walker *walkers = g_new0(Walker, tree->nodes->len);
    g_autofree uint32_t *newest = g_new0(uint32_t, selection->experiment->functions.count);
    g_autoptr(GArray) first_walkers = g_array_new(false, true, sizeof(uint32_t));
    CallTree *inverted = new_empty_tree(selection);
    Inversion inversion = {tree, inverted, walkers, first_walkers, newest};

    for (uint32_t leaf = 1; leaf < tree->nodes->len; leaf++) {
        walkers[leaf].at = leaf;
        if (!cost_is_zero(selection, costs_self(tree->costs, leaf)))
            advance(&inversion, 0, leaf);
    }
    g_autoptr(Costs) functions = costs_by_function(selection);
    for (uint32_t root = 1; root < inverted->nodes->len; root++)
        costs_add(inverted->costs, root, nullptr,
                  costs_total(functions, call_tree_node(inverted, root)->function));
    for (uint32_t node = 1; node < inverted->nodes->len; node++)
        add_callers(&inversion, node);
    return inverted;
}

uint32_t *call_tree_order(const CallTree *tree) {
    uint32_t count = tree->nodes->len;
    /* First the size of a node's subtree, then the next free place beneath it. */
    g_autofree uint32_t *room = g_new0(uint32_t, count);
    for (uint32_t node = count - 1; node > 0; node--)
        room[call_tree_node(tree, node)->parent] += ++room[node];
    uint32_t *order = g_new0(uint32_t, count);
    room[0] = 1;
    for (uint32_t node = 1; node < count; node++) {
        uint32_t *place = &room[call_tree_node(tree, node)->parent], size = room[node];
        order[*place] = node;
        room[node] = *place + 1;
        *place += size;
    }
    return order;
}
