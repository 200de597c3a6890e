#include "collector/agent/timer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "collector/agent/agent.h"
#include "common/isa/frames.h"

static TimerArea *area;
static pthread_key_t thread_end_key;

static struct {
    _Atomic pid_t pid;    /* 0 when it is not sampled; a child of vfork finds its parent's here */
    atomic_bool sampled;  /* since the mappings were last sent */
    atomic_int unloading; /* threads inside dlclose */
} process;

static THREAD_LOCAL struct {
    bool timed;
    int timer;
    pid_t tid;
    uint64_t counted_ns;              /* its CPU time, as far as that has been accounted for */
    uintptr_t stack_start, stack_end; /* from any stack pointer in here, the rest is readable */
    char name[THREAD_NAME_BYTES];
} thread;

bool timer_is_on(void) {
    return process.pid && process.pid == getpid();
}

static void send_task(TimerMessageKind kind, pid_t parent_pid, pid_t parent_tid) {
    TaskMessage *message = mailbox_claim(&area->mailbox, kind, sizeof *message);
    if (!message)
        return;
    message->parent_pid = parent_pid;
    message->parent_tid = parent_tid;
    message->cpu_ns = thread.counted_ns;
    memcpy(message->name, thread.name, sizeof thread.name);
    mailbox_send(&area->mailbox, &message->header);
}

static void send_new_name(void) {
    char name[THREAD_NAME_BYTES] = "";
    syscall(SYS_prctl, PR_GET_NAME, name);
    if (memcmp(name, thread.name, sizeof name) == 0)
        return;
    memcpy(thread.name, name, sizeof name);
    send_task(TIMER_NAME, 0, 0);
}

/* Fills `message` with whole lines from `*offset` on; gives whether more may follow. */
static bool read_lines(int fd, off_t *offset, TextMessage *message) {
    size_t room = message->header.size - sizeof *message, size = 0;
    ssize_t count;
    while ((count = syscall(SYS_pread64, fd, message->text + size, room - size, *offset + size)) >
           0)
        size += count;
    bool full = size == room;
    while (size && message->text[size - 1] != '\n')
        size--;
    message->header.size = sizeof *message + size;
    *offset += size;
    return full && size;
}

/* The collector reads the mappings itself while it can; these are for when it would come late.
 * The system calls are raw, as libc's would be points of cancellation. */
static void send_maps(void) {
    process.sampled = false;
    int fd = (int)syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    uint64_t time_ns = clock_now_ns();
    off_t offset = 0;
    for (bool more = true; more;) {
        size_t size = offset ? LONG_MESSAGE_BYTES : SHORT_MESSAGE_BYTES;
        TextMessage *message = mailbox_claim(&area->mailbox, TIMER_MAPS, size);
        if (!message)
            break;
        more = read_lines(fd, &offset, message);
        message->header.time_ns = time_ns;
        mailbox_send(&area->mailbox, &message->header);
    }
    syscall(SYS_close, fd);
}

/* The thread's CPU time since the last call; 0 while sampling is paused. A timer fires at most once
 * in a kernel tick, so this, and not the period, is what a sample stands for. */
static uint64_t take_cpu_time(void) {
    uint64_t before_ns = thread.counted_ns;
    thread.counted_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t spent_ns = area->paused ? 0 : thread.counted_ns - before_ns;
    area->cpu_ns += spent_ns;
    return spent_ns;
}

/* Not by memcpy, which a sanitizer in the program would check against the frames' red zones. */
static void copy_stack(void *copy, const void *stack, size_t size) {
    typedef uint64_t __attribute__((vector_size(16), aligned(1), may_alias)) Chunk;
    size_t at = 0;
    for (; at + sizeof(Chunk) <= size; at += sizeof(Chunk))
        *(volatile Chunk *)((char *)copy + at) = *(const Chunk *)((const char *)stack + at);
    for (; at < size; at++)
        ((volatile char *)copy)[at] = ((const char *)stack)[at];
}

/* The end of a stack that the program made itself is unknown, so the kernel does the reading. */
static size_t copy_foreign_stack(void *copy, uintptr_t pointer, size_t size) {
    struct iovec here = {copy, size}, there = {(void *)pointer, size};
    ssize_t copied = syscall(SYS_process_vm_readv, thread.tid, &here, 1, &there, 1, 0);
    if (copied >= 0 || errno == EFAULT)
        return MAX(copied, 0);
    size = -pointer % PAGE_BYTES;
    copy_stack(copy, (void *)pointer, size);
    return size;
}

static void send_sample(const ucontext_t *context, uint64_t weight_ns) {
    Registers registers = registers_from_context(context);
    uintptr_t pointer = registers.value[REGISTER_SP];
    bool own = pointer >= thread.stack_start && pointer < thread.stack_end;
    size_t size = own ? thread.stack_end - pointer : LONG_MESSAGE_BYTES / 4;
    size = MIN(sizeof(SampleMessage) + size, LONG_MESSAGE_BYTES);
    SampleMessage *message = mailbox_claim(&area->mailbox, TIMER_SAMPLE, size);
    if (!message && size > SHORT_MESSAGE_BYTES)
        message = mailbox_claim(&area->mailbox, TIMER_SAMPLE, size = SHORT_MESSAGE_BYTES);
    if (!message) {
        area->lost_samples++;
        return;
    }
    message->weight_ns = weight_ns;
    message->cpu = MAX(sched_getcpu(), 0);
    message->registers = registers;
    size -= sizeof *message;
    if (own)
        copy_stack(message->stack, (void *)pointer, size);
    else
        message->header.size = sizeof *message + copy_foreign_stack(message->stack, pointer, size);
    mailbox_send(&area->mailbox, &message->header);
}

static void handle_timer(ucontext_t *context) {
    if (!process.pid || !thread.timed)
        return;
    /* During dlclose nobody can say what is mapped; the time goes to the thread's next sample. */
    process.sampled = true;
    uint64_t weight_ns = process.unloading ? 0 : take_cpu_time();
    if (!weight_ns)
        return;
    send_new_name();
    send_sample(context, weight_ns);
}

static void start_timer(TimerMessageKind kind, pid_t parent_pid, pid_t parent_tid) {
    thread.tid = (pid_t)syscall(SYS_gettid);
    syscall(SYS_prctl, PR_GET_NAME, thread.name);
    send_task(kind, parent_pid, parent_tid);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL};
    event._sigev_un._tid = thread.tid;
    struct timespec period = {(time_t)(area->period_ns / 1000000000),
                              (long)(area->period_ns % 1000000000)};
    struct itimerspec schedule = {period, period};
    thread.timed = syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &thread.timer) == 0;
    if (thread.timed)
        syscall(SYS_timer_settime, thread.timer, 0, &schedule, nullptr);
    else
        area->untimed_threads++;
}

static void stop_timer(void) {
    if (!thread.timed)
        return;
    thread.timed = false;
    syscall(SYS_timer_delete, thread.timer);
    take_cpu_time();
    send_new_name();
}

void timer_enter_thread(pid_t parent_tid, size_t stack_bytes, void *signal_stack) {
    /* The library puts a thread's descriptor at the top of its stack, and a little more above. */
    thread.stack_start = (uintptr_t)pthread_self() - stack_bytes + MIN(stack_bytes, PAGE_BYTES);
    thread.stack_end = MIN((uintptr_t)__builtin_frame_address(0) + 1024, (uintptr_t)pthread_self());
    pthread_setspecific(thread_end_key, &thread);
    timer_signal_enter_thread(signal_stack);
    start_timer(TIMER_FORK, process.pid, parent_tid);
}

/* Waits for the second round of the thread's destructors, so that the program's own are sampled. */
static void leave_thread(void *round) {
    if (round == &thread) {
        pthread_setspecific(thread_end_key, &thread_end_key);
        return;
    }
    if (timer_is_on()) {
        stop_timer();
        send_task(TIMER_THREAD_END, 0, 0);
    }
    timer_signal_leave_thread();
}

static void enter_child(void) {
    int saved_errno = errno;
    pid_t parent_pid = process.pid;
    /* In a new namespace of process ids, ours would mean nothing to the collector. */
    process.pid = parent_pid && getppid() ? getpid() : 0;
    process.unloading = 0;
    thread.counted_ns = 0;
    if (process.pid)
        start_timer(TIMER_FORK, parent_pid, thread.tid);
    errno = saved_errno;
}

static typeof(&_exit) next_exit(void) {
    return NEXT(_exit);
}

/* Early, because dlsym is not safe after vfork or in a signal handler. */
[[gnu::constructor]] static void find_exit(void) {
    next_exit();
}

void timer_start(void *shared) {
    if (pthread_key_create(&thread_end_key, leave_thread) != 0)
        return;
    area = shared;
    process.pid = getpid();
    pthread_atfork(nullptr, nullptr, enter_child);
    /* Nothing else is mapped within the limit below the main stack. The random bytes lie between
     * the first frame and the strings of the environment. */
    struct rlimit limit = {};
    getrlimit(RLIMIT_STACK, &limit);
    thread.stack_end = getauxval(AT_RANDOM);
    thread.stack_start = thread.stack_end - MIN(limit.rlim_cur, UINT64_C(1) << 34);
    thread.counted_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    timer_signal_install(handle_timer);
    timer_signal_enter_thread(timer_signal_take_stack());
    start_timer(TIMER_EXEC, getppid(), getppid());
    send_maps();
}

[[gnu::destructor]] static void end_process(void) {
    if (!timer_is_on())
        return;
    process.pid = 0;
    stop_timer();
    if (process.sampled)
        send_maps();
    send_task(TIMER_PROCESS_END, 0, 0);
}

EXPORTED void _exit(int status) {
    end_process();
    next_exit()(status);
    unreachable();
}

void timer_before_exec(const char *path, bool followed) {
    if (timer_is_on() && process.sampled)
        send_maps();
    if (!area || followed)
        return;
    size_t size = strnlen(path, PATH_MAX);
    TextMessage *message = mailbox_claim(&area->mailbox, TIMER_UNFOLLOWED, sizeof *message + size);
    if (message) {
        memcpy(message->text, path, size);
        mailbox_send(&area->mailbox, &message->header);
    }
}

void timer_before_unload(void) {
    process.unloading++;
    if (process.sampled && timer_is_on())
        send_maps();
}

void timer_after_unload(void) {
    process.unloading--;
}
