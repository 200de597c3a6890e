/* The loop nest against slow definitions of it, on seeded random graphs. */
#include "common/flow/loops.h"
#include "tests/support/test.h"

enum { MAX_NODES = 24, ROUNDS = 20000 };
typedef uint32_t Set;

typedef struct {
    uint32_t count;
    Set successors[MAX_NODES];
    LoopNest *nest;
} Graph;

static bool has(Set set, uint32_t node) {
    return set >> node & 1;
}

/* Every node is reached from node 0. */
static Graph random_graph(GRand *random) {
    Graph graph = {.count = g_rand_int_range(random, 1, MAX_NODES + 1)};
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (int extra = g_rand_int_range(random, 0, graph.count); extra > 0; extra--)
        edges_add(edges, g_rand_int_range(random, 0, graph.count),
                  g_rand_int_range(random, 0, graph.count));
    for (int node = 1; node < (int)graph.count; node++)
        edges_add(edges, g_rand_int_range(random, MAX(node - 2, 0), node), node);
    for (guint i = 0; i < edges->len; i++)
        graph.successors[g_array_index(edges, Edge, i).from] |= 1u
                                                                << g_array_index(edges, Edge, i).to;
    g_auto(Adjacency) successors = adjacency_new(edges, graph.count, false);
    graph.nest = loop_nest_new(&successors, graph.count, 0);
    return graph;
}

/* What can be reached from `start` through the nodes of `within`. */
static Set reach(const Graph *graph, Set start, Set within) {
    Set reached = start & within;
    for (Set before = 0; reached != before;) {
        before = reached;
        for (uint32_t node = 0; node < graph->count; node++)
            reached |= has(reached, node) ? graph->successors[node] & within : 0;
    }
    return reached;
}

static Set dominated_by(const Graph *graph, uint32_t node) {
    return ((1u << graph->count) - 1) & ~reach(graph, 1, ~(1u << node));
}

/* The nodes of `within` on a cycle through `header`. */
static Set cycle_of(const Graph *graph, uint32_t header, Set within) {
    Set cycle = 0, onward = reach(graph, graph->successors[header], within);
    for (uint32_t node = 0; node < graph->count; node++)
        if (has(onward, node) && has(reach(graph, graph->successors[node], within), header))
            cycle |= 1u << node;
    return cycle;
}

static Set members(const Graph *graph, uint32_t loop) {
    Set set = 0;
    const Loop *it = &graph->nest->loops[loop];
    for (uint32_t place = it->first_block; place < it->end_block; place++)
        set |= 1u << graph->nest->order[place];
    for (uint32_t node = 0; node < graph->count; node++)
        assert_int_equal(has(set, node), loop_holds_block(graph->nest, loop, node));
    return set;
}

/* Gives whether the graph is reducible. */
static bool check_loops(const Graph *graph) {
    bool reducible = true;
    for (uint32_t number = 1; number < graph->nest->loop_count; number++) {
        const Loop *loop = &graph->nest->loops[number], *outer = &graph->nest->loops[loop->parent];
        Set within = members(graph, loop->parent) & ~(loop->parent ? 1u << outer->header : 0);
        Set body = members(graph, number), dominated = dominated_by(graph, loop->header);
        assert_int_equal(body, cycle_of(graph, loop->header, within));
        assert_int_equal(loop->irreducible, (body & ~dominated) != 0);
        assert_int_equal(loop->depth, outer->depth + 1);
        assert_int_equal(graph->nest->order[loop->first_block], loop->header);
        reducible &= !loop->irreducible;
    }
    return reducible;
}

static void check_order(const Graph *graph) {
    const LoopNest *nest = graph->nest;
    for (uint32_t from = 0; from < graph->count; from++)
        for (uint32_t to = 0; to < graph->count; to++)
            if (has(graph->successors[from], to) && nest->place[to] <= nest->place[from]) {
                assert_int_not_equal(nest->innermost[to], 0);
                assert_int_equal(nest->loops[nest->innermost[to]].header, to);
                assert_true(loop_holds_block(nest, nest->innermost[to], from));
            }
}

static void check_natural_loops(const Graph *graph) {
    for (uint32_t node = 0; node < graph->count; node++) {
        uint32_t loop = graph->nest->innermost[node];
        bool is_header = loop && graph->nest->loops[loop].header == node;
        assert_int_equal(is_header ? members(graph, loop) : 0,
                         cycle_of(graph, node, dominated_by(graph, node)));
    }
}

TEST(random_graphs_agree_with_naive_dominators) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int reducible_count = 0;
    for (int round = 0; round < ROUNDS; round++) {
        Graph graph = random_graph(random);
        check_order(&graph);
        if (check_loops(&graph)) {
            check_natural_loops(&graph);
            reducible_count++;
        }
        loop_nest_free(graph.nest);
    }
    assert_in_range(reducible_count, ROUNDS / 5, ROUNDS * 4 / 5);
}

/* Quadratic work, or recursion, would not get through this. */
TEST(deep_irreducible_nest) {
    const uint32_t depth = 200000, count = 2 * depth + 1;
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (uint32_t node = 1; node < count; node++)
        edges_add(edges, node - 1, node);
    for (uint32_t level = 1; level <= depth; level++) {
        edges_add(edges, count - level, level);
        edges_add(edges, 0, depth + 1);
    }
    g_auto(Adjacency) successors = adjacency_new(edges, count, false);
    g_autoptr(LoopNest) nest = loop_nest_new(&successors, count, 0);
    assert_int_equal(nest->loops[nest->innermost[depth]].depth, depth);
    assert_true(nest->loops[1].irreducible);
}

TEST(a_handler_that_jumps_into_a_loop_is_no_part_of_it) {
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    g_array_append_vals(edges, (Edge[]){{1, 2}, {2, 3}, {3, 2}, {0, 3}}, 4);
    g_auto(Adjacency) successors = adjacency_new(edges, 4, false);
    g_autoptr(LoopNest) nest = loop_nest_new(&successors, 4, 1);
    assert_int_equal(nest->loop_count, 2);
    assert_int_equal(nest->loops[1].header, 2);
    assert_false(nest->loops[1].irreducible);
    assert_int_equal(nest->innermost[0], 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_agree_with_naive_dominators),
        cmocka_unit_test(deep_irreducible_nest),
        cmocka_unit_test(a_handler_that_jumps_into_a_loop_is_no_part_of_it),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
