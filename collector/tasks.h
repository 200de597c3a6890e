/* The processes and threads that are alive at the time of the record in hand. */
#pragma once

#include "collector/address_space.h"
#include "collector/source/raw.h"

typedef struct {
    Id id;
    pid_t pid;
    AddressSpace *space;
    unsigned thread_count;
    bool sampled; /* since its last exec */
} LiveProcess;

/* Freed after its RAW_EXIT has been handled. At an exec by a process that has samples, thread and
 * process get new Ids, so that each program keeps its own name. */
typedef struct {
    Id id;
    pid_t tid;
    LiveProcess *process;
} LiveThread;

typedef struct Tasks Tasks;

Tasks *tasks_new(Experiment *experiment);
void tasks_free(Tasks *tasks);

/* null if it is not alive. */
LiveThread *tasks_find(Tasks *tasks, pid_t tid);
/* Any other thread of the same process, or null. */
LiveThread *tasks_find_sibling(Tasks *tasks, const LiveThread *thread);
unsigned tasks_process_count(const Tasks *tasks);

/* The thread that `record` is about, added if new, after applying a fork, renaming or exec. */
LiveThread *tasks_follow(Tasks *tasks, const RawRecord *record, uint64_t run_time_ns);
void tasks_end(Tasks *tasks, LiveThread *thread, uint64_t run_time_ns);

/* Copies the process's memory as it is now; gives how many bytes from `address` on were readable.
 */
size_t live_thread_read(const LiveThread *thread, uint64_t address, void *buffer, size_t size);
