#include "collector/waits/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TEXT_BYTES = 512, COPY_BYTES = 16 * 1024 };

static BlockedCause cause_of(long number) {
    switch (number) {
    case SYS_futex:
#ifdef SYS_futex_waitv
    case SYS_futex_waitv:
#endif
        return BLOCKED_IN_FUTEX;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
        return BLOCKED_IN_SLEEP;
    case SYS_wait4:
    case SYS_waitid:
    case SYS_clone:
#ifdef SYS_vfork
    case SYS_vfork:
#endif
#ifdef SYS_clone3
    case SYS_clone3:
#endif
        return BLOCKED_ON_CHILD;
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
#ifdef SYS_pause
    case SYS_pause:
#endif
        return BLOCKED_ON_SIGNAL;
    }
    static const long io_calls[] = {
        SYS_read,           SYS_write,           SYS_readv,
        SYS_writev,         SYS_pread64,         SYS_pwrite64,
        SYS_preadv,         SYS_pwritev,         SYS_preadv2,
        SYS_pwritev2,       SYS_openat,          SYS_close,
        SYS_fsync,          SYS_fdatasync,       SYS_sync,
        SYS_syncfs,         SYS_msync,           SYS_flock,
        SYS_fcntl,          SYS_ioctl,           SYS_getdents64,
        SYS_newfstatat,     SYS_statx,           SYS_sendfile,
        SYS_splice,         SYS_copy_file_range, SYS_accept,
        SYS_accept4,        SYS_connect,         SYS_recvfrom,
        SYS_recvmsg,        SYS_recvmmsg,        SYS_sendto,
        SYS_sendmsg,        SYS_sendmmsg,        SYS_ppoll,
        SYS_pselect6,       SYS_epoll_pwait,     SYS_io_getevents,
        SYS_io_uring_enter, SYS_mq_timedreceive, SYS_mq_timedsend,
        SYS_msgrcv,         SYS_msgsnd,
#ifdef SYS_poll
        SYS_poll,           SYS_select,          SYS_epoll_wait,
        SYS_open,
#endif
#ifdef SYS_epoll_pwait2
        SYS_epoll_pwait2,
#endif
    };
    for (size_t i = 0; i < G_N_ELEMENTS(io_calls); i++)
        if (number == io_calls[i])
            return BLOCKED_IN_IO;
    return number < 0 ? BLOCKED_OUTSIDE_CALL : BLOCKED_IN_OTHER_CALL;
}

/* select() and poll() on no descriptors are common ways to sleep. */
static bool watches_nothing(long number, const uint64_t *arguments) {
#ifdef SYS_poll
    number = number == SYS_poll ? SYS_ppoll : number == SYS_select ? SYS_pselect6 : number;
#endif
    return (number == SYS_ppoll && !(uint32_t)arguments[1]) ||
           (number == SYS_pselect6 && !(uint32_t)arguments[0]);
}

/* The line is "NUMBER [six arguments] SP PC", or "running". */
static bool parse_system_call(const char *line, uint8_t *cause, Registers *registers) {
    char *rest;
    long number = strtol(line, &rest, 10);
    uint64_t values[8] = {};
    unsigned count = 0;
    while (*rest == ' ' && count < G_N_ELEMENTS(values))
        values[count++] = strtoull(rest, &rest, 16);
    if (count < 2 || !values[count - 1]) /* a thread that is exiting shows zeros */
        return false;
    registers_set(registers, REGISTER_SP, values[count - 2]);
    registers_set(registers, REGISTER_PC, values[count - 1]);
    *cause = watches_nothing(number, values) ? BLOCKED_IN_SLEEP : cause_of(number);
    return true;
}

typedef int TaskFile;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(TaskFile, close, -1)

static TaskFile open_task_file(const Probe *probe, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", probe->pid, probe->tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* Reads the start of a file anew; on failure, `text` is empty and errno is set. */
static bool read_text(int fd, char text[TEXT_BYTES]) {
    ssize_t size = fd < 0 ? -1 : pread(fd, text, TEXT_BYTES - 1, 0);
    text[MAX(size, 0)] = 0;
    return size >= 0;
}

static void read_task_file(const Probe *probe, const char *name, char text[TEXT_BYTES]) {
    g_auto(TaskFile) fd = open_task_file(probe, name);
    read_text(fd, text);
}

static bool parse_counters(const char *text, SchedulerCounters *counters) {
    return sscanf(text, "%" SCNu64 " %" SCNu64 " %" SCNu64, &counters->running_ns,
                  &counters->ready_ns, &counters->turns) == 3 &&
           counters->turns > 0;
}

bool probe_counters(const Probe *probe, SchedulerCounters *counters, bool with_migrations) {
    char text[TEXT_BYTES];
    if (with_migrations) {
        read_task_file(probe, "sched", text);
        const char *line = strstr(text, "\nse.nr_migrations");
        if (line)
            sscanf(line, "%*s : %" SCNu64, &counters->migrations);
    }
    read_task_file(probe, "schedstat", text);
    return parse_counters(text, counters);
}

/* How often the thread has got a CPU; 0 if that is unknown. */
static uint64_t read_turns(int fd) {
    char text[TEXT_BYTES];
    SchedulerCounters counters;
    return read_text(fd, text) && parse_counters(text, &counters) ? counters.turns : 0;
}

static Id recall_place(const Probe *probe, const Registers *registers) {
    for (unsigned age = 1; age <= MIN(probe->place_count, REMEMBERED_PLACES); age++) {
        auto place = &probe->places[(probe->place_count - age) % REMEMBERED_PLACES];
        if (place->sp == registers->value[REGISTER_SP] &&
            place->pc == registers->value[REGISTER_PC])
            return place->stack;
    }
    return 0;
}

static void remember_place(Probe *probe, const Registers *registers, Id stack) {
    if (recall_place(probe, registers) == stack)
        return;
    auto place = &probe->places[probe->place_count++ % REMEMBERED_PLACES];
    place->sp = registers->value[REGISTER_SP];
    place->pc = registers->value[REGISTER_PC];
    place->stack = stack;
}

/* 0 if the thread has had a CPU since its `turns` were read. */
static Id read_stack(Recorder *recorder, LiveThread *thread, Registers registers, int counters_fd,
                     uint64_t turns) {
    uint8_t copy[COPY_BYTES];
    Snapshot snapshot = {registers, copy,
                         live_thread_read(thread, registers.value[REGISTER_SP], copy, sizeof copy)};
    if (read_turns(counters_fd) != turns)
        return 0;
    Id stack = unwinder_stopped_stack(recorder->unwinder, thread, &snapshot);
    /* A copy that reached the end of the memory holds the whole stack. */
    return snapshot.stack_size < sizeof copy || read_turns(counters_fd) == turns ? stack : 0;
}

bool probe_blocked(Probe *probe, Recorder *recorder, Sighting *sighting) {
    LiveThread *thread = tasks_find(recorder->tasks, probe->tid);
    if (!thread || probe->refused)
        return false;
    g_auto(TaskFile) counters_fd = open_task_file(probe, "schedstat");
    *sighting = (Sighting){};
    g_auto(TaskFile) call_fd = open_task_file(probe, "syscall");
    char text[TEXT_BYTES];
    Registers registers = {};
    sighting->turns = call_fd < 0 ? 0 : read_turns(counters_fd);
    sighting->from_ns = recorder_now(recorder);
    probe->refused = !read_text(call_fd, text) && (errno == EPERM || errno == EACCES);
    sighting->to_ns = recorder_now(recorder);
    if (!parse_system_call(text, &sighting->cause, &registers))
        return false;
    sighting->stack = read_stack(recorder, thread, registers, counters_fd, sighting->turns);
    sighting->certain = sighting->stack;
    if (!sighting->turns) /* only the switch records can tell whether it stayed */
        sighting->to_ns = recorder_now(recorder);
    else if (sighting->stack)
        remember_place(probe, &registers, sighting->stack);
    else
        sighting->stack = recall_place(probe, &registers);
    return true;
}
