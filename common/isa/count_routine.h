/* The routine that detours call, with a counter's offset on the stack. Needs no library.
 *
 * Counters come in stripes, which threads are dealt in turn, so that threads seldom share a
 * cacheline. The increment is atomic all the same: stripes run out, and signals interrupt. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t *dealt; /* how many threads have taken a stripe */
    uint64_t mask;   /* the number of stripes, less one */
    uint64_t stride; /* the bytes from one stripe to the next */
    uint64_t *stripes;
} CountSettings;

/* Defines the function `name`. `settings` names a CountSettings, and `stripe` a thread-local
 * pointer of the initial-exec model that starts as null. Saving flags with lahf is several times
 * faster than with pushf. */
#define DEFINE_COUNT_ROUTINE(name, settings, stripe)       \
    __attribute__((visibility("hidden"))) void name(void); \
    __asm__(".pushsection .text\n"                         \
            ".p2align 6\n"                                 \
            ".type " #name ", @function\n" #name ":\n"     \
            ".cfi_startproc\n"                             \
            "endbr64\n"                                    \
            "push %rax; .cfi_adjust_cfa_offset 8\n"        \
            "push %rcx; .cfi_adjust_cfa_offset 8\n"        \
            "seto %al\n"                                   \
            "lahf\n"                                       \
            "1: mov " #stripe "@gottpoff(%rip), %rcx\n"    \
            "mov %fs:(%rcx), %rcx\n"                       \
            "jrcxz 2f\n"                                   \
            "add 24(%rsp), %rcx\n"                         \
            "lock incq (%rcx)\n"                           \
            "add $0x7f, %al\n"                             \
            "sahf\n"                                       \
            ".cfi_remember_state\n"                        \
            "pop %rcx; .cfi_adjust_cfa_offset -8\n"        \
            "pop %rax; .cfi_adjust_cfa_offset -8\n"        \
            "ret\n"                                        \
            ".cfi_restore_state\n"                         \
            "2: push %rax; .cfi_adjust_cfa_offset 8\n"     \
            "mov $1, %eax\n"                               \
            "mov " #settings "(%rip), %rcx\n"              \
            "lock xadd %rax, (%rcx)\n"                     \
            "and " #settings "+8(%rip), %rax\n"            \
            "imul " #settings "+16(%rip), %rax\n"          \
            "add " #settings "+24(%rip), %rax\n"           \
            "mov " #stripe "@gottpoff(%rip), %rcx\n"       \
            "mov %rax, %fs:(%rcx)\n"                       \
            "pop %rax; .cfi_adjust_cfa_offset -8\n"        \
            "jmp 1b\n"                                     \
            ".cfi_endproc\n"                               \
            ".size " #name ", . - " #name "\n"             \
            ".popsection")
