/* How a running program sees its own registers and stack frames. Needs only libc. */
#pragma once

#include <ucontext.h>

#include "common/isa/registers.h"

/* The state that a signal interrupted. */
static inline Registers registers_from_context(const ucontext_t *context) {
    static const uint8_t places[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    Registers registers = {};
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        registers_set(&registers, number, context->uc_mcontext.gregs[places[number]]);
    return registers;
}

/* A frame is known by its canonical frame address: its caller's stack pointer at the call. */
static inline uint64_t frame_return_address(const uint64_t *frame) {
    return frame[-1];
}

/* The frame pointer of a function that keeps one. It points at the caller's. */
static inline const uint64_t *frame_pointer_of(const uint64_t *frame) {
    return frame - 2;
}

/* The argument of the rt_sigaction system call, which is not libc's `struct sigaction`. */
typedef struct {
    void *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} KernelSignalAction;

enum { KERNEL_SIGNAL_HAS_RESTORER = 0x04000000 };

/* Defines the function through which a handler returns. Unwinders know it by these very
 * instructions, and the byte before it must belong to no other function. */
#define DEFINE_SIGNAL_RESTORER(name)                                                       \
    __asm__(".pushsection .text\n nop\n" #name ": movq $15, %rax\n syscall\n.popsection"); \
    extern void name(void) __attribute__((visibility("hidden")))
