/* Finds the call stacks of samples, and adds them to the experiment. */
#pragma once

#include "collector/tasks.h"

typedef struct Unwinder Unwinder;

/* With `live`, it may read the memory of the threads that it is given. */
Unwinder *unwinder_new(Experiment *experiment, bool live);
void unwinder_free(Unwinder *unwinder);

/* Gives `sample` its stack, with `leaf` as its innermost user address and any kernel frames inside
 * that, and adds it to the experiment: at once, or by a later flush if its outer frames lie beyond
 * the copy. `kernel` is the address space of kernel code. */
void unwinder_add_sample(Unwinder *unwinder, LiveThread *thread, AddressSpace *kernel,
                         const RawRecord *record, uint64_t leaf, Sample sample);

/* The stack of a thread that is not running, read from its live memory beyond `snapshot`'s copy,
 * which may be empty. Only SP and PC need be known; PC is taken as a return address. */
Id unwinder_stopped_stack(Unwinder *unwinder, LiveThread *thread, const Snapshot *snapshot);

/* The stack as far as `snapshot`'s copy reaches; live memory is not read. PC is exact. */
Id unwinder_copied_stack(Unwinder *unwinder, LiveThread *thread, const Snapshot *snapshot);

/* The thread is about to be freed, or has called exec. */
void unwinder_forget(Unwinder *unwinder, LiveThread *thread);

/* As for an Observer. */
uint64_t unwinder_tick(Unwinder *unwinder, uint64_t now_ns);
void unwinder_flush(Unwinder *unwinder, uint64_t now_ns, bool last);
