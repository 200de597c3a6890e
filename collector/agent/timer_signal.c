/* The timers' signal, and the stacks on which it is handled. A thread's own stack may be too small
 * for the kernel's signal frame, so each gets an alternate one that the program does not see. */
#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/agent/agent.h"
#include "collector/agent/timer.h"
#include "common/isa/frames.h"

/* Generous, since the program's own SA_ONSTACK handlers run here if it gave them no stack. */
enum { SIGNAL_STACK_BYTES = 256 << 10, SPARE_STACKS = 64 };

constexpr uint64_t TIMER_SIGNAL_MASK = UINT64_C(1) << (TIMER_SIGNAL - 1);

typedef void SignalHandler(int number, siginfo_t *info, void *context);

static void (*timer_handler)(ucontext_t *context);
static SignalHandler *_Atomic library_handler;
static void *_Atomic spare_stacks[SPARE_STACKS];
static THREAD_LOCAL void *signal_stack;

DEFINE_SIGNAL_RESTORER(return_from_signal);

static void handle_signal(int number, siginfo_t *info, void *context) {
    if (info->si_code == SI_TIMER) {
        int saved_errno = errno;
        timer_handler(context);
        errno = saved_errno;
    } else if (library_handler) {
        library_handler(number, info, context);
    }
}

void timer_signal_install(void (*handler)(ucontext_t *context)) {
    timer_handler = handler;
    KernelSignalAction action;
    syscall(SYS_rt_sigaction, TIMER_SIGNAL, nullptr, &action, sizeof action.mask);
    if (action.handler == handle_signal)
        return;
    if (action.flags & SA_SIGINFO)
        library_handler = action.handler;
    action = (KernelSignalAction){
        .handler = handle_signal,
        .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | KERNEL_SIGNAL_HAS_RESTORER,
        .restorer = return_from_signal,
        /* No handler of the program may run inside ours: it might jump away, or fork. */
        .mask = UINT64_MAX,
    };
    syscall(SYS_rt_sigaction, TIMER_SIGNAL, &action, nullptr, sizeof action.mask);
}

/* The first call installs the library's handler over ours; it ignores the timers' signals. */
EXPORTED int pthread_cancel(pthread_t thread) {
    int result = NEXT(pthread_cancel)(thread);
    if (timer_handler)
        timer_signal_install(timer_handler);
    return result;
}

static bool use_signal_stack(void) {
    stack_t stack = {.ss_sp = signal_stack, .ss_size = SIGNAL_STACK_BYTES};
    return syscall(SYS_sigaltstack, &stack, nullptr) == 0;
}

void *timer_signal_take_stack(void) {
    for (size_t i = 0; i < SPARE_STACKS; i++) {
        void *stack = spare_stacks[i] ? atomic_exchange(&spare_stacks[i], nullptr) : nullptr;
        if (stack)
            return stack;
    }
    return agent_map(SIGNAL_STACK_BYTES);
}

void timer_signal_return_stack(void *stack) {
    for (size_t i = 0; i < SPARE_STACKS; i++) {
        void *none = nullptr;
        if (atomic_compare_exchange_strong(&spare_stacks[i], &none, stack))
            return;
    }
    syscall(SYS_munmap, stack, SIGNAL_STACK_BYTES);
}

void timer_signal_enter_thread(void *stack) {
    uint64_t mask = TIMER_SIGNAL_MASK;
    syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &mask, nullptr, sizeof mask);
    stack_t present;
    signal_stack = stack;
    if (signal_stack && syscall(SYS_sigaltstack, nullptr, &present) == 0 &&
        (present.ss_flags & SS_DISABLE))
        use_signal_stack();
}

void timer_signal_leave_thread(void) {
    stack_t present, none = {.ss_flags = SS_DISABLE};
    if (!signal_stack || syscall(SYS_sigaltstack, nullptr, &present) != 0 ||
        (present.ss_sp == signal_stack && syscall(SYS_sigaltstack, &none, nullptr) != 0))
        return;
    timer_signal_return_stack(signal_stack);
    signal_stack = nullptr;
}

/* Room for the program's handler, and for ours in the middle of it. */
static bool is_roomy(const stack_t *stack) {
    enum { HANDLER_BYTES = 2048, USUAL_FRAME_BYTES = 4096 };
    return !(stack->ss_flags & SS_DISABLE) &&
           stack->ss_size >= 2 * MAX(getauxval(AT_MINSIGSTKSZ), USUAL_FRAME_BYTES) + HANDLER_BYTES;
}

/* The agent's stack stays in place of none, or of one that is too small. */
EXPORTED int sigaltstack(const stack_t *restrict stack, stack_t *restrict old) {
    static THREAD_LOCAL stack_t displaced = {.ss_flags = SS_DISABLE};
    if (!signal_stack)
        return NEXT(sigaltstack)(stack, old);
    int saved_errno = errno; /* getauxval may set it */
    bool displace = stack && !is_roomy(stack);
    errno = saved_errno;
    /* No sample may come while the small stack is in use. */
    uint64_t mask = TIMER_SIGNAL_MASK, old_mask;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &mask, &old_mask, sizeof mask);
    int result = NEXT(sigaltstack)(stack, old);
    if (result == 0 && old && old->ss_sp == signal_stack) {
        int in_use = displaced.ss_size ? old->ss_flags & SS_ONSTACK : 0;
        *old = displaced;
        old->ss_flags |= in_use;
    }
    if (result == 0 && displace) {
        syscall(SYS_sigaltstack, nullptr, &displaced);
        use_signal_stack();
    }
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &old_mask, nullptr, sizeof mask);
    return result;
}
