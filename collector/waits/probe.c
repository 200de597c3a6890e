#include "collector/waits/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"

enum { LINE_BYTES = 256, COPY_BYTES = 16 * 1024 };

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
    uint64_t values[8] = {0};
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

static int open_task_file(pid_t pid, pid_t tid, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool read_line(int fd, char line[LINE_BYTES]) {
    ssize_t size = pread(fd, line, LINE_BYTES - 1, 0);
    line[MAX(size, 0)] = 0;
    return size >= 0;
}

static ProbeResult failed_probe(void) {
    return errno == EPERM || errno == EACCES ? PROBE_REFUSED : PROBE_MISSED;
}

static uint64_t run_now_ns(const Recorder *recorder) {
    return recorder_time(recorder, clock_now_ns());
}

static ProbeResult probe_file(Recorder *recorder, LiveThread *thread, int fd, Sighting *sighting) {
    char line[LINE_BYTES], line_after[LINE_BYTES];
    uint8_t copy[COPY_BYTES];
    Snapshot snapshot = {.stack = copy};
    *sighting = (Sighting){.from_ns = run_now_ns(recorder)};
    if (!read_line(fd, line))
        return failed_probe();
    if (!parse_system_call(line, &sighting->cause, &snapshot.registers))
        return PROBE_MISSED;
    snapshot.stack_size =
        live_thread_read(thread, snapshot.registers.value[REGISTER_SP], copy, sizeof copy);
    sighting->to_ns = run_now_ns(recorder);
    /* Unwinding a stack that is known to have changed would only add rubbish to the file. */
    if (!read_line(fd, line_after) || strcmp(line, line_after) != 0)
        return PROBE_MISSED;
    sighting->stack = unwinder_stopped_stack(recorder->unwinder, thread, &snapshot);
    /* A copy that reached the end of the memory holds the whole stack. */
    if (snapshot.stack_size == sizeof copy)
        sighting->to_ns = run_now_ns(recorder);
    return PROBE_BLOCKED;
}

ProbeResult probe_thread(Recorder *recorder, LiveThread *thread, Sighting *sighting) {
    int fd = open_task_file(thread->process->pid, thread->tid, "syscall");
    if (fd < 0)
        return failed_probe();
    ProbeResult result = probe_file(recorder, thread, fd, sighting);
    close(fd);
    return result;
}

bool probe_counters(pid_t pid, pid_t tid, SchedulerCounters *counters) {
    int fd = open_task_file(pid, tid, "schedstat");
    if (fd < 0)
        return false;
    char line[LINE_BYTES];
    read_line(fd, line);
    close(fd);
    return sscanf(line, "%" SCNu64 " %" SCNu64 " %" SCNu64, &counters->running_ns,
                  &counters->ready_ns, &counters->turns) == 3 &&
           counters->turns > 0;
}
