#include "common/flow/induction.h"
#include "tests/support/assembly.h"
#include "tests/support/test.h"

static bool read_seven(const void *, const Access *, void *value) {
    *(uint8_t *)value = 7;
    return true;
}

/* The steps of the first loop's streams, or the addresses of its fixed stores, with RSI 1000, ECX
 * -3, every stack slot 7 and a bias of 5000. */
static void assert_values(CodePart code, bool of_stores, const char *expected) {
    g_autoptr(FlowGraph) graph = flow_graph_new(&(FlowInput){.parts = &code, .part_count = 1});
    g_autoptr(LoopNest) nest = loop_nest_new(&graph->successors, graph->block_count, graph->entry);
    g_autoptr(Induction) induction = induction_new(graph, nest, 1);
    Registers registers = {};
    registers_set(&registers, RSI, 1000);
    registers_set(&registers, RCX, (uint32_t)-3);
    ThreadState state = {&registers, read_seven, nullptr, 5000 - code.address};
    g_autoptr(GString) values = g_string_new(nullptr);
    for (uint32_t i = 0; i < (of_stores ? induction->fixed_store_count : induction->stream_count);
         i++) {
        FormulaId formula =
            of_stores ? induction->fixed_stores[i].address : induction->streams[i].step;
        int64_t value;
        if (induction_evaluate(induction, formula, &state, &value))
            g_string_append_printf(values, "%" G_GINT64_FORMAT " ", value);
        else
            g_string_append(values, "? ");
    }
    assert_string_equal(g_strchomp(values->str), expected);
}

static void assert_steps(CodePart code, const char *expected) {
    assert_values(code, false, expected);
}

static void assert_stores(CodePart code, const char *expected) {
    assert_values(code, true, expected);
}

TEST(stores_to_fixed_addresses) {
    assert_stores(ASSEMBLE("1: mov %eax, 8(%rsi); mov %eax, (%rdi); add $4, %rdi; jne 1b"), "1008");
    assert_stores(ASSEMBLE("1: movslq %ecx, %rdx; movsd %xmm0, (%rsi,%rdx,8); jne 1b"), "976");
    assert_stores(ASSEMBLE("1: mov 8(%rsp), %rax; incl 16(%rax); xor %eax, %eax; jne 1b"), "23");
    assert_stores(ASSEMBLE("1: mov %eax, 1b+64(%rip); jne 1b"), "5064");
    assert_stores(ASSEMBLE("1: lea 1b+64(%rip), %rax; mov %edx, (%rax,%rsi); jne 1b"), "6064");
    assert_stores(ASSEMBLE("1: mov (%rsi), %eax; mov %eax, %fs:16; jne 1b"), "");
    assert_stores(ASSEMBLE("1: mov %eax, (%rsi); call *%rbx; jne 1b"), "");
}

TEST(pointers_and_indexes) {
    assert_steps(ASSEMBLE("1: movsd (%rax), %xmm0; mulsd (%rdx), %xmm0; add $8, %rax;"
                          "add %rsi, %rdx; jne 1b"),
                 "8 1000");
    assert_steps(ASSEMBLE("1: movslq %eax, %rdx; incl (%rdi,%rdx,4); add %ecx, %eax; jne 1b"),
                 "-12");
    assert_steps(ASSEMBLE("1: incl (%rdi,%rdx,4); mov %rax, %rdx; add $2, %rax; jne 1b"), "8");
    assert_steps(ASSEMBLE("1: incl (%rdi); add %r8, %rdi; jne 1b"), "?");
}

TEST(variables_on_the_stack) {
    assert_steps(ASSEMBLE("1: mov -4(%rbp), %eax; imul -8(%rbp), %eax; cltq; mov -16(%rbp), %rdx;"
                          "incq (%rdx,%rax,8); addl $1, -4(%rbp); jne 1b"),
                 "56");
    assert_steps(
        ASSEMBLE("1: incl (%rdi); mov 8(%rsp), %rsi; add %rsi, %rdi; xor %esi, %esi; jne 1b"), "7");
}

TEST(every_path_must_take_the_same_step) {
    assert_steps(ASSEMBLE("1: incl (%rdi); je 2f; add $4, %rdi; jmp 1b; 2: add $4, %rdi; jne 1b"),
                 "4");
    assert_steps(ASSEMBLE("1: incl (%rdi); je 2f; add $4, %rdi; 2: add $4, %rdi; jne 1b"), "");
}

TEST(what_has_no_step) {
    assert_steps(ASSEMBLE("1: mov 8(%rax), %rax; test %rax, %rax; jne 1b"), "");
    assert_steps(ASSEMBLE("1: incl (%rdi); add %rsi, %rdi; inc %rsi; jne 1b"), "");
    assert_steps(ASSEMBLE("1: incl (%rdi); add $4, %rdi; call *%rbx; jne 1b"), "");
    assert_steps(ASSEMBLE("1: mov %eax, %edx; and $7, %edx; incb (%rdi,%rdx); inc %eax; jne 1b"),
                 "");
    assert_steps(ASSEMBLE("1: movslq (%rax), %rdx; incl (%rdi,%rdx,4); add $4, %rax; jne 1b"), "4");
    assert_steps(ASSEMBLE("1: incl (%rdi); incl (%rax); 2: inc %rdi; jne 2b; add $4, %rax; jne 1b"),
                 "4");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stores_to_fixed_addresses),
        cmocka_unit_test(pointers_and_indexes),
        cmocka_unit_test(variables_on_the_stack),
        cmocka_unit_test(every_path_must_take_the_same_step),
        cmocka_unit_test(what_has_no_step),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
