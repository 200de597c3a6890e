/* Stacks that are hard to follow. `stacks CASE SECONDS [DEPTH]` spends that time in one of them. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/programs/spin.h"
#include "tests/programs/stub.h"

#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

enum { MEGABYTE = 1 << 20 };

static double seconds;
static int depth;

KEEP static void work(void) {
    SPIN(seconds);
}

KEEP static void descend(int levels, void (*bottom)(void)) {
    char padding[200];
    ESCAPE(padding);
    if (levels > 1)
        descend(levels - 1, bottom);
    else
        bottom();
}

KEEP static void recursion(void) {
    descend(depth, work);
}

KEEP static void untouched_frame(void) {
    char array[MEGABYTE];
    ESCAPE(array);
    work();
}

KEEP static void busy_frame(void) {
    char array[MEGABYTE];
    memset(array, 1, sizeof array);
    ESCAPE(array);
    SPIN(seconds);
}

/* An aligned local beside alloca makes gcc keep the frame's address in memory. */
KEEP static void realigned_frame(void) {
    _Alignas(64) char aligned[64];
    char *array = alloca(depth);
    ESCAPE(aligned);
    ESCAPE(array);
    work();
}

/* Three routines with one huge frame each take turns in the same part of the stack. */
#define SWEEP(name)                               \
    KEEP static void name(void) {                 \
        char array[MEGABYTE];                     \
        ESCAPE(array);                            \
        for (int turn = 0; turn < 100000; turn++) \
            __asm__ volatile("");                 \
    }
SWEEP(sweep_x)
SWEEP(sweep_y)
SWEEP(sweep_z)

KEEP static void sweeps(void) {
    for (double end = thread_seconds() + seconds; thread_seconds() < end;) {
        sweep_x();
        sweep_y();
        sweep_z();
    }
}

static volatile sig_atomic_t handled;

KEEP static void handler(int number) {
    work();
    handled = number;
}

KEEP static void interrupted(int flags) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    ualarm(20000, 0);
    while (!handled)
        ;
}

KEEP static void signal_handler(void) {
    interrupted(0);
}

KEEP static void alternate_stack(void) {
    static char stack[MEGABYTE];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    interrupted(SA_ONSTACK);
}

KEEP static void coroutine(void) {
    work();
}

KEEP static void switched_stack(void) {
    static char stack[MEGABYTE];
    static ucontext_t home, away;
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    away.uc_link = &home;
    makecontext(&away, coroutine, 0);
    swapcontext(&home, &away);
}

/* No unwind information, and a frame pointer that would mislead: it is still the caller's. `kernel`
 * realigns its stack as those of OpenBLAS do. The frame of `bare` has a size that only a register
 * tells, and that of `pushing` grows in a loop. */
void kernel(void (*callee)(void)), bare(void (*callee)(void), long bytes),
    pushing(void (*callee)(void));
#define BARE(name, body)                                                                         \
    __asm__(".pushsection .text\n.type " #name ", @function\n" #name ":\n" body "\n.size " #name \
            ", . - " #name "\n.popsection")
BARE(kernel, "sub $24, %rsp; mov %rbx, (%rsp); mov %rbp, 8(%rsp); xor %ebp, %ebp; mov %rsp, %rbx;"
             "sub $300, %rsp; and $-256, %rsp; call *%rdi;"
             "mov %rbx, %rsp; mov (%rsp), %rbx; mov 8(%rsp), %rbp; add $24, %rsp; ret");
BARE(bare, "push %rbx; mov %rsi, %rbx; sub %rbx, %rsp; call *%rdi; add %rbx, %rsp; pop %rbx; ret");
BARE(pushing, "mov $3, %ecx; 1: push %rax; dec %ecx; jnz 1b; call *%rdi;"
              "mov $3, %ecx; 2: pop %rax; dec %ecx; jnz 2b; ret");

KEEP static void assembly(void) {
    ESCAPE(__builtin_frame_address(0));
    kernel(work);
    bare(work, 32);
    pushing(work);
}

KEEP static void vdso(void) {
    struct timespec now;
    for (double end = thread_seconds() + seconds; thread_seconds() < end;)
        for (int turn = 0; turn < 10000; turn++)
            clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

KEEP static void plt(void) {
    const char *text = "";
    __asm__ volatile("" : "+r"(text));
    HOLD_STUB(strlen, seconds);
    ESCAPE(strlen(text));
}

KEEP static void library_call(void) {
    char text[1000] = {0};
    memset(text, 'x', sizeof text - 1);
    for (double end = thread_seconds() + seconds; thread_seconds() < end;)
        for (int turn = 0; turn < 100000; turn++) {
            ESCAPE(text);
            ESCAPE(strlen(text));
        }
}

KEEP static void *thread_main(void *unused) {
    untouched_frame();
    return unused;
}

KEEP static void thread(void) {
    pthread_t other;
    pthread_create(&other, NULL, thread_main, NULL);
    pthread_join(other, NULL);
}

#define CASE(name) {#name, name}
static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {CASE(recursion),
             CASE(untouched_frame),
             CASE(busy_frame),
             CASE(realigned_frame),
             CASE(sweeps),
             CASE(signal_handler),
             CASE(alternate_stack),
             CASE(switched_stack),
             CASE(assembly),
             CASE(vdso),
             CASE(plt),
             CASE(library_call),
             CASE(thread)};

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    seconds = strtod(argv[2], NULL);
    depth = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 1;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    return 2;
}
