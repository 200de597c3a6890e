/* Functions with every awkward kind of entry, each called 100 times. Prints a sum of their results,
 * and whether registers, flags and the red zone came through a patched entry unchanged. */
#include <stdint.h>
#include <stdio.h>

#define FUNCTION(name, body)                                                                      \
    long name(long, long (*)(long));                                                              \
    __asm__(".pushsection .text\n.p2align 4, 0x90\n.type " #name ", @function\n" #name ":\n" body \
            "\n.size " #name ", . - " #name "\n.p2align 4, 0x90\n.popsection")

long global = 7;
static uint64_t seen[17];

static long twice(long value) {
    return 2 * value;
}

FUNCTION(tiny, "mov %edi, %eax; ret");
FUNCTION(landing, "endbr64; lea 1(%rdi), %rax; ret");
FUNCTION(pc_relative, "mov global(%rip), %rax; ret");
FUNCTION(pc_relative_immediate, "addq $1, global(%rip); mov global(%rip), %rax; ret");
FUNCTION(short_branch, "test %edi, %edi; jz 1f; mov $3, %eax; ret; 1: mov $4, %eax; ret");
FUNCTION(tail_call, "jmp tiny");
FUNCTION(direct_call, "push %rax; call tiny; pop %rcx; ret");
FUNCTION(indirect_call, "sub $8, %rsp; call *%rsi; pop %rcx; ret");
FUNCTION(early_call, "push %rax; call *%rsi; pop %rcx; ret");
FUNCTION(loop_at_entry, "1: dec %rdi; jns 1b; mov %rdi, %rax; ret");
FUNCTION(loop_inside, "xor %eax, %eax; 1: inc %eax; dec %edi; jns 1b; ret");
FUNCTION(no_long_form, "mov %edi, %ecx; jrcxz 1f; nop; nop; 1: mov %rcx, %rax; ret");
FUNCTION(entered_later, "inc %edi; .Llater: lea 5(%rdi), %rax; ret");
FUNCTION(enters_later, "add $100, %rdi; nop; jmp .Llater");
FUNCTION(crowded, "mov %edi, %eax; ret; .type neighbour, @function\n"
                  "neighbour: mov $1, %eax; ret; .size neighbour, . - neighbour");

/* Loads a pattern, and jumps to a function that stores what it finds. The argument is the flags. */
FUNCTION(load_state, "push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
                     "push %rdi; popf; movq $99, -8(%rsp)\n"
                     ".set value, 1\n"
                     ".irp name, ax, bx, cx, dx, si, di, bp, 8, 9, 10, 11, 12, 13, 14, 15\n"
                     "mov $value, %r\\name; .set value, value + 1\n.endr\n"
                     "jmp store_state");
FUNCTION(store_state, ".set place, 0\n"
                      ".irp name, ax, bx, cx, dx, si, di, bp, 8, 9, 10, 11, 12, 13, 14, 15\n"
                      "mov %r\\name, seen + place(%rip); .set place, place + 8\n.endr\n"
                      "mov -8(%rsp), %rax; mov %rax, seen + 120(%rip)\n"
                      "pushf; pop %rax; mov %rax, seen + 128(%rip); cld\n"
                      "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret");

static int state_is_kept(long flags) {
    enum { ARITHMETIC_AND_DIRECTION = 0xcd5 };
    flags &= ARITHMETIC_AND_DIRECTION;
    load_state(flags, NULL);
    __asm__ volatile("" : : "r"(seen) : "memory");
    int kept = seen[15] == 99 && (long)(seen[16] & ARITHMETIC_AND_DIRECTION) == flags;
    for (unsigned i = 0; i < 15; i++)
        kept &= seen[i] == i + 1;
    return kept;
}

int main(void) {
    long (*const functions[])(long, long (*)(long)) = {
        tiny,          landing,       pc_relative, pc_relative_immediate,
        short_branch,  tail_call,     direct_call, indirect_call,
        early_call,    loop_at_entry, loop_inside, no_long_form,
        entered_later, enters_later,  crowded};
    long sum = 0;
    for (long turn = 0; turn < 100; turn++)
        for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
            sum = (sum * 31 + functions[i](turn, twice)) % 1000003;
    int kept = 1;
    for (long flags = 0; flags < 4096; flags++)
        kept &= state_is_kept(flags);
    printf("%ld %s\n", sum, kept ? "kept" : "changed");
    return 0;
}
