/* Havlak's nesting of loops, with Ramalingam's way of keeping it near-linear: an edge is looked at
 * only once the search for loops has come up to the common ancestor of its two ends. */
#include "common/flow/loops.h"

typedef struct {
    uint32_t parent;       /* in the depth-first tree */
    uint32_t next_edge;    /* of the search */
    uint32_t tree;         /* the root from which it was reached; NO_INDEX until then */
    uint32_t finished;     /* towards the nearest ancestor that the search has not yet left */
    uint32_t merged;       /* towards the header of the outermost loop found around it so far */
    uint32_t header;       /* of the innermost loop around it, not counting its own */
    uint32_t incoming;     /* a list of Links */
    uint32_t waiting;      /* a list of the Links that have this node as their common ancestor */
    uint32_t entered_from; /* the least depth in the tree from which an edge comes into the loop */
    uint32_t depth;
    bool is_header, irreducible;
} Node;

typedef struct {
    Edge edge;
    uint32_t next;
} Link;

typedef struct {
    const Adjacency *successors;
    Node *nodes;
    GArray *links;
    GArray *work;
    uint32_t *postorder, finished_count;
} Finder;

static uint32_t find_root(Node *nodes, uint32_t node, size_t member) {
#define NEXT(node) G_STRUCT_MEMBER(uint32_t, &nodes[node], member)
    while (NEXT(node) != node) {
        NEXT(node) = NEXT(NEXT(node));
        node = NEXT(node);
    }
    return node;
#undef NEXT
}

static uint32_t outermost(Finder *finder, uint32_t node) {
    return find_root(finder->nodes, node, offsetof(Node, merged));
}

static Link *link_at(Finder *finder, uint32_t link) {
    return &g_array_index(finder->links, Link, link);
}

static void add_link(Finder *finder, uint32_t *list, uint32_t from, uint32_t to) {
    g_array_append_vals(finder->links, &(Link){{from, to}, *list}, 1);
    *list = finder->links->len - 1;
}

/* Hands each edge that was waiting for `ancestor` to the loop or node that it leads into. */
static void release_edges(Finder *finder, uint32_t ancestor) {
    Node *nodes = finder->nodes;
    for (uint32_t link = nodes[ancestor].waiting, next; link != NO_INDEX; link = next) {
        Link *it = link_at(finder, link);
        next = it->next;
        uint32_t to = outermost(finder, it->edge.to), around = nodes[it->edge.to].header;
        if (around != NO_INDEX)
            nodes[around].entered_from = MIN(nodes[around].entered_from, nodes[ancestor].depth);
        it->next = nodes[to].incoming;
        nodes[to].incoming = link;
    }
}

/* All below `header` is done, so the only edges into it so far are those that come back. */
static void gather_loop(Finder *finder, uint32_t header) {
    Node *nodes = finder->nodes;
    nodes[header].is_header = nodes[header].incoming != NO_INDEX;
    g_array_append_val(finder->work, header);
    while (finder->work->len) {
        uint32_t node = g_array_index(finder->work, uint32_t, finder->work->len - 1);
        g_array_set_size(finder->work, finder->work->len - 1);
        for (uint32_t link = nodes[node].incoming; link != NO_INDEX;
             link = link_at(finder, link)->next) {
            uint32_t from = outermost(finder, link_at(finder, link)->edge.from);
            if (from != header) {
                nodes[from].merged = nodes[from].header = header;
                g_array_append_val(finder->work, from);
            }
        }
        nodes[node].incoming = NO_INDEX;
    }
}

static void search_from(Finder *finder, uint32_t root) {
    Node *nodes = finder->nodes;
    const Adjacency *successors = finder->successors;
    nodes[root].tree = root;
    for (uint32_t node = root; node != NO_INDEX;) {
        if (nodes[node].next_edge == adjacency_count(successors, node)) {
            release_edges(finder, node);
            gather_loop(finder, node);
            finder->postorder[finder->finished_count++] = node;
            node = nodes[node].finished = nodes[node].parent;
            continue;
        }
        uint32_t to = successors->to[successors->start[node] + nodes[node].next_edge++];
        if (nodes[to].tree == NO_INDEX) {
            add_link(finder, &nodes[node].waiting, node, to);
            nodes[to].tree = root;
            nodes[to].parent = node;
            nodes[to].depth = nodes[node].depth + 1;
            node = to;
        } else if (nodes[to].tree == root) {
            uint32_t ancestor = find_root(nodes, to, offsetof(Node, finished));
            add_link(finder, &nodes[ancestor].waiting, node, to);
        }
    }
}

/* Starts from blocks that nothing leads to before any other, so that loops keep their headers. */
static void search_all(Finder *finder, uint32_t block_count, uint32_t entry) {
    g_autofree bool *is_target = g_new0(bool, block_count);
    for (uint32_t edge = 0; edge < finder->successors->start[block_count]; edge++)
        is_target[finder->successors->to[edge]] = true;
    search_from(finder, entry);
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t node = 0; node < block_count; node++)
            if (finder->nodes[node].tree == NO_INDEX && (pass || !is_target[node]))
                search_from(finder, node);
}

/* Postorder has what lies within a loop before its header. */
static void mark_irreducible(Finder *finder) {
    for (uint32_t i = 0; i < finder->finished_count; i++) {
        Node *node = &finder->nodes[finder->postorder[i]];
        node->irreducible = node->entered_from < node->depth;
        if (node->header != NO_INDEX) {
            Node *outer = &finder->nodes[node->header];
            outer->entered_from = MIN(outer->entered_from, node->entered_from);
        }
    }
}

typedef struct {
    uint32_t blocks, loops;
} Extent;

/* Gives each loop a run of places and of numbers, and fills the runs in reverse postorder. */
static void lay_out(const Finder *finder, LoopNest *nest) {
    uint32_t count = finder->finished_count;
    g_autofree Extent *sizes = g_new0(Extent, (size_t)count + 1);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t block = finder->postorder[i];
        Extent *outer = &sizes[MIN(finder->nodes[block].header, count)];
        outer->blocks += ++sizes[block].blocks;
        outer->loops += sizes[block].loops += finder->nodes[block].is_header;
    }
    nest->loop_count = sizes[count].loops + 1;
    nest->loops = g_new(Loop, nest->loop_count);
    nest->loops[0] = (Loop){.end = nest->loop_count, .end_block = count};
    g_autofree Extent *next = g_new0(Extent, nest->loop_count);
    next[0] = (Extent){.loops = 1};
    for (uint32_t i = count; i-- > 0;) {
        uint32_t block = finder->postorder[i];
        const Node *node = &finder->nodes[block];
        uint32_t outer = node->header == NO_INDEX ? 0 : nest->innermost[node->header];
        Extent at = next[outer];
        next[outer] = (Extent){at.blocks + sizes[block].blocks, at.loops + sizes[block].loops};
        nest->order[at.blocks] = block;
        nest->place[block] = at.blocks;
        nest->innermost[block] = node->is_header ? at.loops : outer;
        if (!node->is_header)
            continue;
        nest->loops[at.loops] = (Loop){.header = block,
                                       .parent = outer,
                                       .end = next[outer].loops,
                                       .depth = nest->loops[outer].depth + 1,
                                       .first_block = at.blocks,
                                       .end_block = next[outer].blocks,
                                       .irreducible = node->irreducible};
        next[at.loops] = (Extent){at.blocks + 1, at.loops + 1};
    }
}

LoopNest *loop_nest_new(const Adjacency *successors, uint32_t block_count, uint32_t entry) {
    g_autofree Node *nodes = g_new(Node, block_count);
    for (uint32_t node = 0; node < block_count; node++)
        nodes[node] = (Node){.parent = NO_INDEX,
                             .tree = NO_INDEX,
                             .finished = node,
                             .merged = node,
                             .header = NO_INDEX,
                             .incoming = NO_INDEX,
                             .waiting = NO_INDEX,
                             .entered_from = NO_INDEX};
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(Link));
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree uint32_t *postorder = g_new(uint32_t, block_count);
    Finder finder = {successors, nodes, links, work, postorder, 0};
    if (block_count)
        search_all(&finder, block_count, entry);
    mark_irreducible(&finder);

    LoopNest *nest = g_new(LoopNest, 1);
    nest->innermost = g_new0(uint32_t, block_count);
    nest->order = g_new(uint32_t, block_count);
    nest->place = g_new(uint32_t, block_count);
    lay_out(&finder, nest);
    return nest;
}

void loop_nest_free(LoopNest *nest) {
    if (!nest)
        return;
    g_free(nest->loops);
    g_free(nest->innermost);
    g_free(nest->order);
    g_free(nest->place);
    g_free(nest);
}
