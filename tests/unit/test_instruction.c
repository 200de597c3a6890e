#include "tests/support/assembly.h"
#include "tests/support/test.h"

static Instruction decode(CodePart code) {
    Instruction instruction;
    assert_true(instruction_decode(code.bytes, code.size, 0x1000, &instruction));
    assert_int_equal(instruction.outline.length, code.size);
    return instruction;
}

#define DECODE(text) decode(ASSEMBLE(text))
#define NONE OPERAND_NONE
#define MEMORY OPERAND_MEMORY

static void assert_access(Access access, uint8_t base, int64_t displacement, unsigned size,
                          unsigned flags) {
    assert_int_equal(access.base, base);
    assert_int_equal(access.displacement, displacement);
    assert_int_equal(access.size, size);
    assert_int_equal(access.flags, flags);
}

static void assert_sum(Instruction instruction, uint8_t to, uint8_t first, uint8_t second,
                       int64_t scale, int64_t constant) {
    assert_int_equal(instruction.effect.kind, EFFECT_SUM);
    assert_int_equal(instruction.effect.to, to);
    assert_int_equal(instruction.effect.first, first);
    assert_int_equal(instruction.effect.second, second);
    assert_int_equal(instruction.effect.scale, scale);
    assert_int_equal(instruction.effect.constant, constant);
}

static void assert_work(Instruction instruction, unsigned flags, unsigned bits, unsigned element) {
    assert_int_equal(instruction.flags, flags);
    assert_int_equal(instruction.vector_bits, bits);
    assert_int_equal(instruction.element_bytes, element);
}

TEST(flow_and_targets) {
    Instruction branch = DECODE("1: jne 1b");
    assert_int_equal(branch.outline.flow, FLOW_BRANCH);
    assert_int_equal(branch.outline.target, 0x1000);
    assert_int_equal(branch.relative_offset, 1);
    assert_int_equal(branch.relative_bytes, 1);
    Instruction call = DECODE("call *16(%rip)");
    assert_int_equal(call.outline.flow, FLOW_INDIRECT_CALL);
    assert_int_equal(call.outline.target, 0x1016);
    assert_true(instruction_writes(&call, R11) && !instruction_writes(&call, RBX));
    assert_int_equal(DECODE("jmp *8(%rbp)").outline.target, 0);
    assert_int_equal(DECODE("ret").outline.flow, FLOW_RETURN);
    assert_int_equal(DECODE("ud2").outline.flow, FLOW_STOP);
}

TEST(accesses) {
    const unsigned read = ACCESS_READ, write = ACCESS_WRITE;
    assert_access(DECODE("vmovupd %zmm1, 128(%rdi)").accesses[0], RDI, 128, 64, write);
    assert_access(DECODE("addl $1, -4(%rbp)").accesses[0], RBP, -4, 4, read | write);
    assert_access(DECODE("mov 1(%rip), %eax").accesses[0], NONE, 0x1007, 4,
                  read | ACCESS_PC_RELATIVE);
    assert_access(DECODE("mov %fs:40, %rax").accesses[0], NONE, 40, 8, read | ACCESS_SEGMENT);
    assert_access(DECODE("push %rbx").accesses[0], RSP, -8, 8, write | ACCESS_STACK);
    assert_access(DECODE("pop %rbx").accesses[0], RSP, 0, 8, read | ACCESS_STACK);
    assert_access(DECODE("call *(%rax)").accesses[1], RSP, -8, 8, write | ACCESS_STACK);
    assert_access(DECODE("rep stosq").accesses[0], RDI, 0, 8, write | ACCESS_STRING);
    assert_access(DECODE("vmovups (%rsi), %ymm0{%k1}").accesses[0], RSI, 0, 32,
                  read | ACCESS_MASKED);
    assert_true(DECODE("vgatherdpd %ymm2, (%rax,%xmm1,8), %ymm0").accesses[0].flags &
                ACCESS_GATHER);
    assert_int_equal(DECODE("lea 8(%rax), %rax").access_count, 0);
    assert_int_equal(DECODE("nopw 0(%rax,%rax)").access_count, 0);
    assert_int_equal(DECODE("prefetcht0 (%rax)").access_count, 0);
}

TEST(addresses_come_from_known_registers) {
    Registers registers = {};
    registers_set(&registers, RSI, 0x100000010);
    uint64_t address = 0;
    Access indexed = DECODE("mov 4(%rsi,%rcx,8), %eax").accesses[0];
    assert_false(access_address(&indexed, &registers, &address));
    registers_set(&registers, RCX, 2);
    assert_true(access_address(&indexed, &registers, &address));
    assert_int_equal(address, 0x100000024);
    Access narrow = DECODE("mov (%esi), %eax").accesses[0];
    assert_true(access_address(&narrow, &registers, &address));
    assert_int_equal(address, 0x10);
}

TEST(effects) {
    assert_sum(DECODE("mov %r12, %rdi"), RDI, R12, NONE, 0, 0);
    assert_sum(DECODE("sub $-128, %rax"), RAX, RAX, NONE, 0, 128);
    assert_sum(DECODE("sub %rcx, %rax"), RAX, RAX, RCX, -1, 0);
    assert_sum(DECODE("lea -8(%rdx,%r8,4), %rax"), RAX, RDX, R8, 4, -8);
    assert_sum(DECODE("shl $3, %rax"), RAX, NONE, RAX, 8, 0);
    assert_sum(DECODE("imul $24, (%rdi), %rax"), RAX, NONE, MEMORY, 24, 0);
    assert_sum(DECODE("xor %edx, %edx"), RDX, NONE, NONE, 0, 0);
    assert_sum(DECODE("decl 8(%rsp)"), MEMORY, MEMORY, NONE, 0, -1);
    assert_sum(DECODE("pop %rbx"), RBX, MEMORY, NONE, 0, 0);
    Instruction widening = DECODE("cltq");
    assert_sum(widening, RAX, RAX, NONE, 0, 0);
    assert_true(widening.effect.sign_extends);
    assert_int_equal(widening.effect.source_bytes, 4);
    assert_int_equal(widening.effect.bytes, 8);
    assert_int_equal(DECODE("mov %bl, %al").effect.kind, EFFECT_OTHER);
    assert_int_equal(DECODE("movzbl %ah, %eax").effect.kind, EFFECT_OTHER);
    assert_int_equal(DECODE("imul %rcx, %rax").effect.kind, EFFECT_PRODUCT);
    Instruction copy = DECODE("rep movsb");
    assert_int_equal(copy.writes, 1 << RCX | 1 << RSI | 1 << RDI);
    assert_int_equal(copy.reads, copy.writes);
    assert_int_equal(DECODE("push %rbx").stack_change, -8);
}

TEST(kinds_of_work) {
    const unsigned real = INSTRUCTION_FLOAT, vector = INSTRUCTION_VECTOR_WORK;
    assert_work(DECODE("vaddsd %xmm0, %xmm1, %xmm2"), real, 0, 0);
    assert_work(DECODE("mulpd %xmm0, %xmm1"), real | vector, 128, 8);
    assert_work(DECODE("vfmadd231ps (%rax){1to16}, %zmm1, %zmm2"), real | vector, 512, 4);
    assert_work(DECODE("vpminsd %ymm0, %ymm1, %ymm2"), vector, 256, 4);
    assert_work(DECODE("divss %xmm0, %xmm1"), real | INSTRUCTION_DIVISION, 0, 0);
    assert_work(DECODE("fmulp"), real, 0, 0);
    assert_work(DECODE("movups (%rax), %xmm0"), 0, 128, 0);
    assert_work(DECODE("pxor %xmm0, %xmm0"), 0, 128, 0);
    assert_work(DECODE("vcvtsi2sd %eax, %xmm0, %xmm0"), 0, 0, 0);
    assert_work(DECODE("xchg %eax, (%rdi)"), INSTRUCTION_LOCKED, 0, 0);
    assert_work(DECODE("lock incl (%rdi)"), INSTRUCTION_LOCKED, 0, 0);
    assert_work(DECODE("pause"), INSTRUCTION_SPIN_HINT, 0, 0);
    assert_work(DECODE("syscall"), INSTRUCTION_SYSTEM_CALL, 0, 0);
}

TEST(text) {
    CodePart code = ASSEMBLE("addsd 8(%rax,%rcx,8), %xmm0");
    char text[INSTRUCTION_TEXT_BYTES];
    instruction_format(code.bytes, code.size, 0, text);
    assert_string_equal(text, "addsd 0x8(%rax,%rcx,8), %xmm0");
    code = ASSEMBLE("movsd (%rax), %xmm0");
    instruction_format(code.bytes, code.size, 0, text);
    assert_string_equal(text, "movsd (%rax), %xmm0");
    instruction_format(code.bytes, code.size - 1, 0, text);
    assert_string_equal(text, "(bad)");
}

TEST(outlines_agree_with_full_decoding_of_random_bytes) {
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 300000; round++) {
        uint8_t bytes[MAX_INSTRUCTION_BYTES];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = g_rand_int(random);
        bytes[0] = round % 3 == 1 ? 0x40 + bytes[0] % 16 : bytes[0];
        bytes[round % 3 == 1] = round % 5 == 1 ? 0x0f : bytes[round % 3 == 1];
        size_t size = round % 4 ? sizeof bytes : round / 4 % sizeof bytes;
        Outline outline;
        Instruction full;
        assert_int_equal(outline_decode(bytes, size, 0x1000, &outline),
                         instruction_decode(bytes, size, 0x1000, &full));
        assert_int_equal(outline.length, full.outline.length);
        assert_int_equal(outline.flow, full.outline.flow);
        assert_int_equal(outline.target, full.outline.target);
        const Effect *effect = &full.effect;
        if (effect->to == MEMORY || effect->first == MEMORY || effect->second == MEMORY)
            assert_true(full.access_count);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flow_and_targets),
        cmocka_unit_test(accesses),
        cmocka_unit_test(addresses_come_from_known_registers),
        cmocka_unit_test(effects),
        cmocka_unit_test(kinds_of_work),
        cmocka_unit_test(text),
        cmocka_unit_test(outlines_agree_with_full_decoding_of_random_bytes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
