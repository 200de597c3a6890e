/* Sampling with a CPU timer for each thread, where perf_event is refused. */
#pragma once

#include <signal.h>
#include <stddef.h>
#include <sys/types.h>

#include "collector/agent/timer_area.h"

/* The C library keeps this signal for cancelling threads. It lets no program block it, wait for it
 * or set its handler, so the program's own signals need no meddling. */
#define TIMER_SIGNAL __SIGRTMIN

/* Puts `handler` in front of the C library's own, if that has been installed. */
void timer_signal_install(void (*handler)(ucontext_t *context));
/* Memory on which a thread can handle the signal, or null; and the way to give it back unused. */
void *timer_signal_take_stack(void);
void timer_signal_return_stack(void *stack);
/* Readies the calling thread for the signal, and undoes that. */
void timer_signal_enter_thread(void *stack);
void timer_signal_leave_thread(void);

/* Whether this process is being sampled. */
bool timer_is_on(void);
/* Begins to sample a new thread, whose stack has `stack_bytes`. */
void timer_enter_thread(pid_t parent_tid, size_t stack_bytes, void *signal_stack);

/* These do nothing unless the run samples with timers. */
void timer_before_exec(const char *path, bool followed);
void timer_before_unload(void);
void timer_after_unload(void);
