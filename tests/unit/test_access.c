#include <linux/perf_event.h>

#include "collector/access/data_source.h"
#include "collector/access/plan.h"
#include "collector/access/suspects.h"
#include "common/clock.h"
#include "tests/support/assembly.h"
#include "tests/support/test.h"

enum { BIAS = 0x100000, STACK = 0x7000, NONE = 0 };

/* What is found at the one `nop` of the code. `instruction` becomes a count back from there. */
static FoundAccess find(CodePart code, Stop stop, Registers registers) {
    static const uint64_t stack[] = {0x5000, 0x6000, 3};
    g_autoptr(FlowGraph) graph = flow_graph_new(&(FlowInput){.parts = &code, .part_count = 1});
    uint32_t index = 0;
    while (!(flow_graph_decode(graph, index).flags & INSTRUCTION_NO_OP))
        index++;
    registers.known = (1 << REGISTER_COUNT) - 1;
    registers.value[RSP] = STACK;
    g_autofree Plan *plan = plan_new(graph, graph->addresses[index], stop);
    FoundAccess found =
        plan_follow(plan, &(Snapshot){registers, (const uint8_t *)stack, sizeof stack}, BIAS);
    found.instruction = index - flow_graph_find(graph, found.instruction - BIAS);
    found.address = found.located ? found.address : NONE;
    return found;
}

#define AFTER(text, ...) \
    find(ASSEMBLE(text "; nop; ret"), STOP_INTERRUPT, (Registers){.value = {__VA_ARGS__}})
#define AT(stop, text, ...) find(ASSEMBLE(text), stop, (Registers){.value = {__VA_ARGS__}})

TEST(operands) {
    FoundAccess found = AFTER("lock addl $1, 8(%rbx,%rcx,4)", [RBX] = 0x1000, [RCX] = 2);
    assert_int_equal(found.address, 0x1010);
    assert_int_equal(found.size, 4);
    assert_int_equal(found.flags, SAMPLE_READ | SAMPLE_WRITE | SAMPLE_LOCKED);
    assert_int_equal(found.instruction, 1);
    assert_int_equal(AFTER("vmovupd %ymm0, (%rdi)", [RDI] = 0x40).size, 32);
    assert_int_equal(AFTER("vmovupd %zmm0, (%rdi){%k1}", [RDI] = 0x40).size, 0);
    assert_int_equal(AFTER("push %rbx", 0).address, STACK);
    assert_int_equal(AFTER("pop %rbx", 0).address, STACK - 8);
    CodePart relative = ASSEMBLE("1: mov 1b(%rip), %eax; nop; ret");
    assert_int_equal(find(relative, STOP_INTERRUPT, (Registers){}).address,
                     relative.address + BIAS);
    assert_int_equal(AT(STOP_INTERRUPT, "mov (%rbx), %eax; nop; mov %eax, (%rbx); ret", 0).flags,
                     SAMPLE_READ | SAMPLE_UPDATED);
    assert_int_equal(
        AT(STOP_INTERRUPT, "mov (%rbx), %eax; nop; inc %rbx; mov %eax, (%rbx); ret", 0).flags,
        SAMPLE_READ);
    assert_int_equal(AT(STOP_INTERRUPT,
                        "mov -8(%rbp), %rax; mov (%rax), %edx; nop; mov -16(%rbp), %rax;"
                        "add (%rax), %edx; mov -8(%rbp), %rax; mov %edx, (%rax); ret",
                        0)
                         .flags,
                     SAMPLE_READ | SAMPLE_UPDATED);
    assert_int_equal(AT(STOP_INTERRUPT,
                        "mov -8(%rbp), %rax; mov (%rax), %edx; nop; mov -16(%rbp), %rax;"
                        "mov %edx, (%rax); ret",
                        0)
                         .flags,
                     SAMPLE_READ);
    assert_int_equal(AFTER("mov %fs:8, %rax", 0).address, NONE);
    assert_int_equal(AFTER("lea 8(%rbx), %rax", [RBX] = 1).flags, 0);
}

TEST(overwritten_registers) {
    assert_int_equal(AFTER("mov 8(%rax), %rax", [RAX] = 0x1000).address, NONE);
    assert_int_equal(AFTER("lea 16(%rbx), %rax; mov 8(%rax), %rax", [RBX] = 0x1000).address,
                     0x1018);
    assert_int_equal(
        AFTER("mov %rax, %rdx; add $4, %rdx; mov (%rax), %rax", [RDX] = 0x1004).address, 0x1000);
    assert_int_equal(AFTER("mov 8(%rsp), %rdx; movslq 16(%rsp), %rax; shl $3, %rax; add %rdx, %rax;"
                           "xor %edx, %edx; mov (%rax), %rax",
                           0)
                         .address,
                     0x6018);
    /* The slot may have changed since, or lies below the copy. */
    assert_int_equal(AFTER("mov (%rsp), %rax; movl $0, 4(%rsp); mov (%rax), %rax", 0).address,
                     NONE);
    assert_int_equal(
        AFTER("mov (%rsp), %rax; mov %rcx, (%rbx); imul %rbx, %rbx; mov (%rax), %rax", 0).address,
        NONE);
    assert_int_equal(AFTER("mov -8(%rsp), %rax; mov (%rax), %rax", 0).address, NONE);
    assert_int_equal(
        AFTER("mov %rbx, %rax; 1: mov (%rax), %rax; nop; jmp 1b", [RBX] = 0x1000).address, NONE);
}

TEST(strings) {
    assert_int_equal(AFTER("movsq", [RSI] = 0x1008, [RDI] = 0x2008).address, 0x2000);
    assert_int_equal(AFTER("std; movsq", [RDI] = 0x2008).address, NONE);
    assert_int_equal(AFTER("rep stosq", [RDI] = 0x2008).address, NONE);
    assert_int_equal(AFTER("mov $9, %ecx; rep stosq", [RDI] = 0x2008).address, 0x2000);
}

TEST(what_ran_before) {
    assert_int_equal(AFTER("inc %eax", 0).instruction, 1);
    assert_int_equal(AFTER("call *%rbx", 0).instruction, 0);
    FoundAccess joined = AFTER("je 1f; mov (%rbx), %eax; 1:", [RBX] = 0x1000);
    assert_true(joined.instruction == 0 && !joined.located);
    assert_int_equal(AFTER("cmp %eax, (%rbx); je 1f; ret; 1:", [RBX] = 0x1000).address, 0x1000);
    assert_int_equal(AT(STOP_TRAP, "je 1f; mov (%rbx), %eax; 1: nop; ret", [RBX] = 0x1000).address,
                     0x1000);
    assert_int_equal(AT(STOP_KERNEL, "syscall; nop; ret", 0).instruction, 1);
    /* A fault belongs to the instruction that is still to run. */
    FoundAccess fault = AT(STOP_KERNEL, "mov (%rbx), %eax; nop; ret", [RBX] = 0x1000);
    assert_true(fault.instruction == 0 && !fault.located);
}

#define LOAD PERF_MEM_S(OP, LOAD)
#define HIT(level) (PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, level))

TEST(precise_data_sources) {
    static const struct {
        uint64_t bits;
        uint8_t flags;
        MemoryLevel level;
    } cases[] = {
        {LOAD | HIT(L1), SAMPLE_READ, LEVEL_L1},
        {LOAD | HIT(LFB) | PERF_MEM_S(LOCK, LOCKED), SAMPLE_READ | SAMPLE_LOCKED,
         LEVEL_FILL_BUFFER},
        {LOAD | HIT(L3) | PERF_MEM_S(SNOOP, HITM), SAMPLE_READ | SAMPLE_HITM, LEVEL_L3},
        {LOAD | HIT(REM_CCE1), SAMPLE_READ, LEVEL_REMOTE_CACHE},
        {LOAD | PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L3), SAMPLE_READ, LEVEL_MEMORY},
        {LOAD | PERF_MEM_S(LVLNUM, L2) | UINT64_C(1) << 39, SAMPLE_READ | SAMPLE_HITM, LEVEL_L2},
        {LOAD | PERF_MEM_S(LVLNUM, ANY_CACHE) | PERF_MEM_S(REMOTE, REMOTE), SAMPLE_READ,
         LEVEL_REMOTE_CACHE},
        {LOAD | PERF_MEM_S(LVLNUM, RAM), SAMPLE_READ, LEVEL_MEMORY},
        {PERF_MEM_S(OP, STORE) | PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L1), SAMPLE_WRITE,
         LEVEL_UNKNOWN},
        {PERF_MEM_S(OP, NA) | HIT(L1), 0, LEVEL_UNKNOWN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        DataSource source = data_source_decode(cases[i].bits);
        assert_int_equal(source.flags, cases[i].flags);
        assert_int_equal(source.level, cases[i].level);
    }
}

static uint64_t aimed_bytes(const Aim *aim) {
    uint64_t bytes = 0;
    for (unsigned i = 0; i < aim->count; i++)
        bytes |= line_bytes(aim->ranges[i].address, aim->ranges[i].size);
    return bytes;
}

TEST(a_hot_line_among_many_is_explored_and_then_left_in_peace) {
    Suspects *suspects = suspects_new();
    uint64_t now_ns = SECOND_NS, watched = 0;
    for (uint64_t i = 1; i <= 100000; i++) {
        uint64_t address = i % 100 ? 64 * (i + 100) : 64;
        suspects_add_sample(suspects, (LinePlace){1, 0, address},
                            &(SeenAccess){2, address, 8, true, now_ns});
    }
    unsigned windows = 0;
    for (Suspect *line; (line = suspects_choose(suspects, now_ns)); windows++) {
        assert_int_equal(line->place.offset, 64);
        Aim aim = suspect_aim(line, 3, 64);
        watched |= aimed_bytes(&aim);
        suspect_begin_round(line, 1, now_ns);
    }
    assert_int_equal(windows, 2);
    assert_int_equal(watched, UINT64_MAX);
    suspects_free(suspects);
}

TEST(users_are_watched_on_each_other_s_bytes_finely_enough) {
    Suspect line = {};
    suspect_add_access(&line, &(SeenAccess){2, 64 + 60, 4, true, 0});
    suspect_add_access(&line, &(SeenAccess){3, 64 + 8, 8, false, 0});
    suspect_narrow(&line, 64 + 56, 4);
    Aim aim = suspect_aim(&line, 3, 64);
    assert_true(aim.ranges[0].address == 72 && aim.ranges[1].address == 124 &&
                aim.ranges[1].size == 4);
    suspect_begin_round(&line, 1, 0);
    assert_true(suspect_aim(&line, 2, 64).writes_only);
    assert_false(suspect_aim(&line, 3, 64).writes_only);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operands),
        cmocka_unit_test(overwritten_registers),
        cmocka_unit_test(strings),
        cmocka_unit_test(what_ran_before),
        cmocka_unit_test(precise_data_sources),
        cmocka_unit_test(a_hot_line_among_many_is_explored_and_then_left_in_peace),
        cmocka_unit_test(users_are_watched_on_each_other_s_bytes_finely_enough),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
