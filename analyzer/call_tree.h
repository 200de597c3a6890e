/* The kept stacks merged into one tree of functions, from the roots down or from the leaves up. */
#pragma once

#include "analyzer/costs.h"

/* Node 0 stands above the roots, and a parent comes before its children. */
typedef struct {
    uint32_t parent;
    uint32_t level; /* 1 at a root */
    Id function;
    uint32_t loop; /* if the node is a loop of the function; else NO_KEY */
    /* In an inverted tree, a node that only one stack reaches has no children. Its further callers
     * are this node of the original tree and that node's ancestors; 0 if there are none. */
    uint32_t rest;
} CallNode;

typedef struct {
    GArray *nodes;
    Costs *costs; /* by node */
} CallTree;

typedef enum {
    CALL_TREE_FUNCTIONS,
    CALL_TREE_LOOPS, /* with a node for each loop that was running */
    CALL_TREE_NAMES, /* functions of one name share a node */
} CallTreeShape;

CallTree *call_tree_new(const Selection *selection, CallTreeShape shape);
/* Its roots are the functions with a self cost, and a node's children are its callers. Both costs
 * of a node are the part of its root's self cost that came by that path; a root's total is the
 * function's. */
CallTree *call_tree_invert(const CallTree *tree);
void call_tree_free(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)

static inline CallNode *call_tree_node(const CallTree *tree, uint32_t node) {
    return &g_array_index(tree->nodes, CallNode, node);
}

/* All nodes, depth first, node 0 leading. Free it. */
uint32_t *call_tree_order(const CallTree *tree);
