/* Machine code for tests, written as text and assembled into the test program's own data. */
#pragma once

#include "common/flow/graph.h"

#define ASSEMBLE_AS(name, text)                                                    \
    ({                                                                             \
        __asm__(".pushsection .rodata\n" #name "_start:\n" text "\n" #name         \
                "_end:\n.popsection\n");                                           \
        extern const uint8_t name##_start[] __attribute__((visibility("hidden"))), \
            name##_end[] __attribute__((visibility("hidden")));                    \
        (CodePart){(uintptr_t)name##_start, name##_start,                          \
                   (uintptr_t)name##_end - (uintptr_t)name##_start};               \
    })
#define ASSEMBLE_EXPANDED(name, text) ASSEMBLE_AS(name, text)

/* A CodePart at its true address. Use it in a TEST itself, which the compiler does not copy. */
#define ASSEMBLE(text) ASSEMBLE_EXPANDED(G_PASTE(assembled_, __COUNTER__), text)

/* The DWARF numbers of x86-64. */
enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12 };
