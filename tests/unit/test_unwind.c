/* Walks of literal stacks over this program's own code, and the rule cache against libunwind. */
#include "tests/support/test.h"

#include <dlfcn.h>
#include <unistd.h>

#include "collector/code/graphs.h"
#include "collector/recorder.h"
#include "collector/source/proc_scan.h"
#include "collector/unwind/call_sites.h"
#include "collector/unwind/deduction.h"
#include "collector/unwind/expressions.h"
#include "collector/unwind/frame_sizes.h"
#include "collector/unwind/precedent.h"
#include "tests/support/assembly.h"

/* Never run. A label `x_y` is the address after x's call of y. */
#define FUNCTION(name, body)                                                                      \
    ".type " #name ", @function\n" #name ": .cfi_startproc\n" body "\n.cfi_endproc\n.size " #name \
    ", . - " #name "\n"
// clang-format off
__asm__(".pushsection .text\n"
        FUNCTION(root, ".cfi_undefined %rip; call framed; root_framed: call relay; root_relay: hlt")
        FUNCTION(framed, "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
                         "mov %rsp, %rbp; .cfi_def_cfa_register %rbp; push %rbx; sub $8, %rsp\n"
                         "call leaf; framed_leaf: leave; .cfi_def_cfa %rsp, 8; ret")
        FUNCTION(leaf, "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
                       "leaf_body: pop %rbp; .cfi_def_cfa_offset 8; leaf_popped: ret")
        FUNCTION(plain, "push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16\n"
                        "call leaf; plain_leaf: hlt")
        FUNCTION(by_rbx, ".cfi_def_cfa %rbx, 16; call leaf; by_rbx_leaf: hlt")
        /* Keeps its CFA at FP - 8, and its caller's FP at FP. */
        FUNCTION(realigned, ".cfi_escape 0x0f, 3, 0x76, 0x78, 0x06; .cfi_escape 0x10, 6, 2, 0x76, 0\n"
                            "call leaf; realigned_leaf: hlt")
        FUNCTION(relay, "nop; jmp leaf")
        /* The CFA is SP + 4 * 4. */
        FUNCTION(computed, ".cfi_escape 0x0f, 6, 0x77, 0, 0x34, 0x34, 0x1e, 0x22; nop")
        ".type bare, @function\nbare: call leaf; bare_leaf: hlt; .size bare, . - bare\n"
        ".popsection");
// clang-format on
extern const char root_framed[], root_relay[], framed_leaf[], leaf_body[], leaf_popped[],
    computed[], bare_leaf[], plain_leaf[], by_rbx_leaf[], realigned_leaf[];

#define AT(label) ((uint64_t)(label))
constexpr uint64_t SP = 0x7000;

typedef struct {
    CollectOptions options;
    Recorder *recorder;
    AddressSpace *space;
    Rules *rules;
    Walker *walker;
} World;

static int set_up(void **state) {
    World *world = *state = g_new0(World, 1);
    dlopen("libstdc++.so.6", RTLD_LAZY);
    world->recorder = recorder_new(&world->options, true, 0);
    recorder_run(world->recorder)->start_unix_ns = g_get_real_time() * UINT64_C(1000);
    proc_scan_maps(getpid(), 0, recorder_handle, world->recorder);
    world->space = tasks_find(world->recorder->tasks, getpid())->process->space;
    world->rules = rules_new(world->recorder->experiment);
    world->walker = walker_new(world->rules);
    return 0;
}

static int tear_down(void **state) {
    World *world = *state;
    walker_free(world->walker);
    rules_free(world->rules);
    recorder_free(world->recorder);
    g_free(world);
    return 0;
}

static Position position_at(uint64_t pc, uint64_t fp) {
    Position position = {};
    registers_set(&position.registers, REGISTER_PC, pc);
    registers_set(&position.registers, REGISTER_SP, SP);
    registers_set(&position.registers, REGISTER_FP, fp);
    return position;
}

static Walk walk_words(World *world, Position *position, const uint64_t *words, size_t count) {
    Memory memory = {(const uint8_t *)words, SP, count * sizeof *words, nullptr};
    return walker_walk(world->walker, world->space, &memory, position);
}

#define WALK(pc, fp, ...)                                       \
    ({                                                          \
        Position start = position_at(AT(pc), fp);               \
        const uint64_t words[] = {__VA_ARGS__};                 \
        walk_words(*state, &start, words, G_N_ELEMENTS(words)); \
    })

static void assert_walk(Walk walk, size_t count, WalkEnd end) {
    assert_int_equal(walk.count, count);
    assert_int_equal(walk.end, end);
}

TEST(reaches_the_root_through_a_saved_frame_pointer) {
    Walk walk = WALK(leaf_body, 0, SP + 32, AT(framed_leaf), 0, 0, 0, AT(root_framed));
    assert_walk(walk, 3, WALK_WHOLE);
    uint64_t bias = address_space_find(((World *)*state)->space, AT(leaf_body))->bias;
    assert_int_equal(walk.frames[0].rule->address + bias, AT(leaf_body));
    assert_int_equal(walk.frames[1].rule->address + bias, AT(framed_leaf) - 1);
}

TEST(keeps_a_register_that_an_epilogue_has_popped) {
    assert_walk(WALK(leaf_popped, SP + 24, AT(framed_leaf), 0, 0, 0, AT(root_framed)), 3,
                WALK_WHOLE);
}

TEST(goes_on_from_where_a_copy_was_cut) {
    const uint64_t words[] = {SP + 32, AT(framed_leaf), 0, 0, 0, AT(root_framed)};
    Position position = position_at(AT(leaf_body), 0);
    assert_walk(walk_words(*state, &position, words, 5), 2, WALK_CUT);
    assert_walk(walk_words(*state, &position, words, 6), 2, WALK_WHOLE);
}

TEST(does_not_guess_without_unwind_information) {
    assert_walk(WALK(leaf_body, 0, SP + 16, AT(bare_leaf), 0, AT(root_framed)), 2, WALK_BROKEN);
}

TEST(takes_no_caller_that_is_not_code) {
    assert_walk(WALK(leaf_body, 0, 0, AT(*state)), 1, WALK_BROKEN);
    assert_walk(WALK(leaf_body, 0, 0, 0), 1, WALK_BROKEN);
}

TEST(stops_at_a_frame_pointer_that_leads_in_a_circle) {
    assert_walk(WALK(leaf_body, 0, SP, AT(framed_leaf)), 2, WALK_BROKEN);
}

TEST(leaves_expressions_to_libunwind) {
    assert_walk(WALK(computed, 0, 0, AT(root_framed)), 2, WALK_WHOLE);
    assert_walk(WALK(computed, 0, 0), 1, WALK_CUT);
}

TEST(checks_callers_against_their_calls) {
    CallSites *sites = call_sites_new(((World *)*state)->rules);
    assert_true(call_sites_allow(sites, WALK(leaf_body, 0, 0, AT(root_relay))));
    assert_true(call_sites_allow(sites, WALK(leaf_body, 0, 0, AT(bare_leaf))));
    assert_false(call_sites_allow(sites, WALK(computed, 0, 0, AT(root_relay))));
    assert_false(call_sites_allow(sites, WALK(leaf_body, 0, 0, AT(root_framed))));
    call_sites_free(sites);
}

TEST(measures_a_frame_from_its_prologue) {
    FrameSizes *sizes = frame_sizes_new();
    uint64_t bytes;
    assert_true(frame_sizes_find(sizes, WALK(framed_leaf, 0, 0).frames->rule, &bytes));
    assert_int_equal(bytes, 16);
    assert_false(frame_sizes_find(sizes, WALK(leaf_body, 0, 0).frames->rule, &bytes));
    frame_sizes_free(sizes);
}

static const Mapping *code_of(World *world, const char *symbol) {
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    void *address = dlsym(library ? library : RTLD_DEFAULT, symbol);
    return address ? address_space_find(world->space, AT(address)) : nullptr;
}

TEST(survives_random_stacks) {
    const Mapping *code = code_of(*state, "getpid");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t longest = 0;
    for (int round = 0; round < 2000; round++) {
        uint64_t words[256];
        for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
            words[i] = g_rand_int_range(random, 0, 4)
                           ? code->start + g_rand_int(random) % (code->end - code->start)
                           : SP + g_rand_int(random) % sizeof words;
        Position position = position_at(words[0], words[1]);
        Walk walk = walk_words(*state, &position, words, G_N_ELEMENTS(words));
        assert_in_range(walk.count, 0, G_N_ELEMENTS(words));
        longest = MAX(longest, walk.count);
    }
    assert_true(longest > 3);
}

static Walk assert_same_again(World *world, Precedent *precedent, Position start, Memory memory) {
    Position position = start;
    Walk afresh = walker_walk(world->walker, world->space, &memory, &position);
    g_autofree Frame *frames = g_memdup2(afresh.frames, afresh.count * sizeof *frames);
    Walk again = walker_walk_again(world->walker, world->space, &memory, &start, precedent);
    assert_walk(again, afresh.count, afresh.end);
    assert_memory_equal(again.frames, frames, again.count * sizeof *frames);
    return again;
}

/* A few words change between walks; a change that breaks the stack is soon taken back. */
TEST(a_precedent_changes_no_walk) {
    const char *returns[] = {root_framed, root_relay,  framed_leaf,   leaf_body,
                             plain_leaf,  by_rbx_leaf, realigned_leaf};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Precedent *precedent = precedent_new();
    enum { WORDS = 40 };
    uint64_t kept[WORDS] = {}, words[WORDS];
    size_t kept_count = 0, deep = 0;
    for (int round = 0; round < 300000; round++) {
        memcpy(words, kept, sizeof words);
        for (int change = round % 3; change >= 0; change--) {
            int at = g_rand_int_range(random, 0, WORDS);
            words[at] = g_rand_boolean(random)
                            ? AT(returns[g_rand_int(random) % G_N_ELEMENTS(returns)])
                            : SP + 8 * (at + g_rand_int_range(random, -1, 6));
        }
        Walk walk = assert_same_again(
            *state, precedent, position_at(AT(leaf_body), 0),
            (Memory){(const uint8_t *)words, SP, 8 * (WORDS - round % 7), nullptr});
        if (walk.end == WALK_WHOLE ? walk.count >= MIN(kept_count, 5) : !kept_count) {
            memcpy(kept, words, sizeof words);
            kept_count = walk.end == WALK_WHOLE ? walk.count : 0;
        }
        deep += walk.end == WALK_WHOLE && walk.count >= 5;
    }
    assert_true(deep > 1000);
    precedent_free(precedent);
}

TEST(a_precedent_ends_with_its_code) {
    World world = *(World *)*state;
    world.space = address_space_copy(world.space);
    Precedent *precedent = precedent_new();
    const uint64_t words[] = {0, AT(plain_leaf), 0, AT(root_framed)};
    Memory memory = {(const uint8_t *)words, SP, sizeof words, nullptr};
    assert_walk(assert_same_again(&world, precedent, position_at(AT(leaf_body), 0), memory), 3,
                WALK_WHOLE);
    address_space_map(world.space,
                      &(Mapping){.start = AT(root_framed) - 1, .end = AT(root_framed)});
    assert_walk(assert_same_again(&world, precedent, position_at(AT(leaf_body), 0), memory), 2,
                WALK_BROKEN);
    precedent_free(precedent);
    address_space_free(world.space);
}

/* Memory in which each word tells its address, and none is an address of code. */
typedef struct {
    Memory memory;
    uint64_t word;
} EndlessMemory;

static void make_word(Memory *memory, uint64_t address) {
    EndlessMemory *endless = (EndlessMemory *)memory;
    endless->word = address + (UINT64_C(1) << 56);
    *memory = (Memory){(const uint8_t *)&endless->word, address, sizeof endless->word, make_word};
}

/* False if the cache has no simple rule there. */
static bool compare_step(World *world, Expressions *oracle, const Mapping *code, uint64_t pc) {
    const Rule *rule = rules_find(world->rules, code, pc);
    if (rule->kind != RULE_SIMPLE)
        return false;
    /* libunwind takes the CFA for the caller's SP even where a rule says otherwise: in longjmp. */
    for (unsigned i = 0; i < rule->saved_count; i++)
        if (rule->saved[i].target == RSP && !rule->signal)
            return false;
    Position position = {};
    for (unsigned number = 0; number < REGISTER_PC; number++)
        registers_set(&position.registers, number, (UINT64_C(1) << 55) + (number << 24));
    uint64_t sp = position.registers.value[REGISTER_SP] = UINT64_C(1) << 54;
    registers_set(&position.registers, REGISTER_PC, pc);
    Registers before = position.registers, expected = before;
    EndlessMemory endless = {.memory.move = make_word};
    assert_int_equal(expressions_step(oracle, code, pc - code->bias, &endless.memory, &expected),
                     STEP_DONE);
    walker_walk(world->walker, world->space, &endless.memory, &position);
    static const unsigned kept[] = {REGISTER_PC, RSP, RBP, RBX, R12, R12 + 1, R12 + 2, R12 + 3};
    for (const unsigned *number = kept; number < kept + G_N_ELEMENTS(kept); number++) {
        bool popped = expected.value[*number] - (UINT64_C(1) << 56) < sp;
        if (registers_has(&expected, *number) &&
            position.registers.value[*number] != (popped ? before : expected).value[*number])
            fail_msg("register %u differs at %s+%#lx", *number, code->path, pc - code->bias);
    }
    return true;
}

TEST(agrees_with_libunwind_on_real_libraries) {
    static const char *const symbols[] = {"getpid", "g_free", "dwarf_begin", "__cxa_throw"};
    Expressions *oracle = expressions_new();
    unsigned compared = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
        const Mapping *code = code_of(*state, symbols[i]);
        AddressRange range;
        for (uint64_t pc = code ? code->start : 0; code && pc < code->end; pc += 37)
            if (binary_unwind_range(code->binary, pc - code->bias, &range))
                compared += compare_step(*state, oracle, code, pc);
    }
    expressions_free(oracle);
    assert_true(compared > 20000);
}

/* There is nothing to tell where the compiler finds the frame by another register, or in padding.
 */
static bool compare_deduction(Deductions *deductions, Graphs *graphs, const Rule *stated) {
    g_autofree Rule *rule = g_malloc0(sizeof *rule + REGISTER_COUNT * sizeof(Term));
    *rule = (Rule){.address = stated->address, .binary = stated->binary};
    if (stated->kind != RULE_SIMPLE || !deductions_fill(deductions, rule) ||
        rule->cfa.base != stated->cfa.base)
        return false;
    const FlowGraph *graph = graphs_find(graphs, rule->binary, rule->address);
    if (flow_graph_decode(graph, flow_graph_find(graph, rule->address)).flags & INSTRUCTION_NO_OP)
        return false;
    if (rule->cfa.offset != stated->cfa.offset || rule->cfa.load != stated->cfa.load)
        fail_msg("the frame differs at %#lx: %d, not %d", rule->address, rule->cfa.offset,
                 stated->cfa.offset);
    return true;
}

TEST(deduces_the_rules_that_compilers_state) {
    static const char *const symbols[] = {"g_free", "dwarf_begin", "__cxa_throw"};
    World *world = *state;
    g_autoptr(Deductions) deductions = deductions_new();
    Graphs *graphs = graphs_new();
    unsigned compared = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
        const Mapping *code = code_of(world, symbols[i]);
        for (uint64_t pc = code ? code->start : 0; code && pc < code->end; pc += 37)
            compared += compare_deduction(deductions, graphs, rules_find(world->rules, code, pc));
    }
    graphs_free(graphs);
    print_message("%u rules compared\n", compared);
    assert_true(compared > 10000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reaches_the_root_through_a_saved_frame_pointer),
        cmocka_unit_test(keeps_a_register_that_an_epilogue_has_popped),
        cmocka_unit_test(goes_on_from_where_a_copy_was_cut),
        cmocka_unit_test(does_not_guess_without_unwind_information),
        cmocka_unit_test(takes_no_caller_that_is_not_code),
        cmocka_unit_test(stops_at_a_frame_pointer_that_leads_in_a_circle),
        cmocka_unit_test(leaves_expressions_to_libunwind),
        cmocka_unit_test(checks_callers_against_their_calls),
        cmocka_unit_test(measures_a_frame_from_its_prologue),
        cmocka_unit_test(survives_random_stacks),
        cmocka_unit_test(a_precedent_changes_no_walk),
        cmocka_unit_test(a_precedent_ends_with_its_code),
        cmocka_unit_test(deduces_the_rules_that_compilers_state),
        cmocka_unit_test(agrees_with_libunwind_on_real_libraries),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
