#include "collector/tasks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

struct Tasks {
    Experiment *experiment;
    GHashTable *threads, *processes; /* by tid and by pid */
};

static void process_free(void *data) {
    LiveProcess *process = data;
    address_space_free(process->space);
    g_free(process);
}

Tasks *tasks_new(Experiment *experiment) {
    Tasks *tasks = g_new(Tasks, 1);
    *tasks = (Tasks){experiment, g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
                     g_hash_table_new_full(nullptr, nullptr, nullptr, process_free)};
    return tasks;
}

void tasks_free(Tasks *tasks) {
    if (!tasks)
        return;
    g_hash_table_unref(tasks->threads);
    g_hash_table_unref(tasks->processes);
    g_free(tasks);
}

LiveThread *tasks_find(Tasks *tasks, pid_t tid) {
    return g_hash_table_lookup(tasks->threads, GINT_TO_POINTER(tid));
}

unsigned tasks_process_count(const Tasks *tasks) {
    return g_hash_table_size(tasks->processes);
}

LiveThread *tasks_find_sibling(Tasks *tasks, const LiveThread *thread) {
    if (thread->process->thread_count == 1)
        return nullptr;
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, tasks->threads);
    for (void *other; g_hash_table_iter_next(&threads, nullptr, &other);)
        if (other != thread && ((LiveThread *)other)->process == thread->process)
            return other;
    return nullptr;
}

static LiveProcess *find_or_add_process(Tasks *tasks, pid_t pid, const LiveThread *parent) {
    LiveProcess *process = g_hash_table_lookup(tasks->processes, GINT_TO_POINTER(pid));
    if (process)
        return process;
    Id parent_id = parent ? parent->process->id : 0;
    Process record = {.run = 1,
                      .parent = parent_id,
                      .pid = pid,
                      .name = tasks->experiment->processes.at[parent_id].name};
    process = g_new0(LiveProcess, 1);
    process->id = experiment_add_process(tasks->experiment, record);
    process->pid = pid;
    process->space = parent ? address_space_copy(parent->process->space) : address_space_new();
    g_hash_table_insert(tasks->processes, GINT_TO_POINTER(pid), process);
    return process;
}

static LiveThread *add_thread(Tasks *tasks, const RawRecord *record, uint64_t run_time_ns) {
    const LiveThread *parent =
        record->kind == RAW_FORK ? tasks_find(tasks, record->parent.tid) : nullptr;
    LiveThread *thread = g_new0(LiveThread, 1);
    thread->tid = record->tid;
    thread->process = find_or_add_process(tasks, record->pid, parent);
    thread->process->thread_count++;
    Experiment *experiment = tasks->experiment;
    Id name = parent ? experiment->threads.at[parent->id].name
                     : experiment->processes.at[thread->process->id].name;
    thread->id = experiment_add_thread(experiment, (Thread){.process = thread->process->id,
                                                            .tid = thread->tid,
                                                            .name = name,
                                                            .start_ns = run_time_ns});
    g_hash_table_insert(tasks->threads, GINT_TO_POINTER(thread->tid), thread);
    return thread;
}

static void record_end(Experiment *experiment, Id thread, uint64_t run_time_ns) {
    Thread *record = experiment_amend_thread(experiment, thread);
    record->end_ns = MAX(run_time_ns, record->start_ns);
    record->ended = true;
}

static void follow_exec(Experiment *experiment, LiveThread *thread, uint64_t run_time_ns) {
    LiveProcess *process = thread->process;
    address_space_free(process->space);
    process->space = address_space_new();
    if (!process->sampled)
        return;
    process->sampled = false;
    process->id = experiment_add_process(experiment, experiment->processes.at[process->id]);
    record_end(experiment, thread->id, run_time_ns);
    thread->id = experiment_add_thread(
        experiment, (Thread){.process = process->id, .tid = thread->tid, .start_ns = run_time_ns});
}

LiveThread *tasks_follow(Tasks *tasks, const RawRecord *record, uint64_t run_time_ns) {
    Experiment *experiment = tasks->experiment;
    LiveThread *thread = tasks_find(tasks, record->tid);
    if (!thread)
        thread = add_thread(tasks, record, run_time_ns);
    if (record->kind != RAW_NAME)
        return thread;
    if (record->name.exec)
        follow_exec(experiment, thread, run_time_ns);
    Id name = experiment_add_string(experiment, record->name.text);
    experiment_amend_thread(experiment, thread->id)->name = name;
    if (thread->tid == thread->process->pid)
        experiment_amend_process(experiment, thread->process->id)->name = name;
    return thread;
}

void tasks_end(Tasks *tasks, LiveThread *thread, uint64_t run_time_ns) {
    record_end(tasks->experiment, thread->id, run_time_ns);
    if (!--thread->process->thread_count)
        g_hash_table_remove(tasks->processes, GINT_TO_POINTER(thread->process->pid));
    g_hash_table_remove(tasks->threads, GINT_TO_POINTER(thread->tid));
}

size_t live_thread_read(const LiveThread *thread, uint64_t address, void *buffer, size_t size) {
    struct iovec here = {buffer, size}, there = {(void *)address, size};
    ssize_t copied = process_vm_readv(thread->tid, &here, 1, &there, 1, 0);
    if (copied < 0 && (errno == EPERM || errno == ENOSYS)) { /* containers filter the call */
        g_autofree char *path = g_strdup_printf("/proc/%d/mem", thread->tid);
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd >= 0) {
            copied = pread(fd, buffer, size, address);
            close(fd);
        }
    }
    return MAX(copied, 0);
}
