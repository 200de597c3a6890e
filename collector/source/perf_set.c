#include "collector/source/perf_set.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collector/rank.h"
#include "collector/source/machine.h"
#include "collector/source/proc_scan.h"
#include "collector/source/source.h"
#include "common/error.h"

enum {
    LARGEST_RING = 4 << 20,
    AMPLE_RING = 512 << 10, /* the least that loses next to nothing with full copies */
    SMALLEST_RING = 16 << 10,
    POLITE_TOTAL = 128 << 20, /* of all ranks on a machine, however much may be locked */
    UNUSED_CPU_DIVISOR = 8,   /* for CPUs that the program would first have to move to */
    LARGEST_COPY = 65528,
    ATTACH_ROUNDS = 8,
};

void perf_set_free(PerfSet *set) {
    if (!set)
        return;
    for (unsigned i = 0; i < set->rings->len; i++)
        perf_ring_free(g_array_index(set->rings, CpuRing, i).ring);
    for (unsigned i = set->counters->len; i--;)
        close(g_array_index(set->counters, PerfCounter, i).fd);
    close(set->epoll_fd);
    close(set->stray_fd);
    g_array_unref(set->rings);
    g_array_unref(set->counters);
    g_free(set);
}

/* A set with nothing open yet, and how much it would lock. */
static PerfSet *lay_out(pid_t pid, size_t ring_size, uint64_t *locked) {
    PerfSet *set = g_new(PerfSet, 1);
    *set = (PerfSet){g_array_new(false, false, sizeof(PerfCounter)),
                     g_array_new(false, false, sizeof(CpuRing)), epoll_create1(EPOLL_CLOEXEC),
                     epoll_create1(EPOLL_CLOEXEC), ring_size};
    cpu_set_t online = cpus_online(), allowed = cpus_allowed(pid);
    *locked = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &online))
            continue;
        CpuRing ring = {.cpu = cpu,
                        .size = CPU_ISSET(cpu, &allowed)
                                    ? ring_size
                                    : MAX(ring_size / UNUSED_CPU_DIVISOR, SMALLEST_RING)};
        g_array_append_val(set->rings, ring);
        *locked += PAGE_BYTES + ring.size;
    }
    return set;
}

/* A user may lock some memory for each CPU, over all processes, and then each process its own
 * limit. Ranks that start together leave each other their parts of the first. */
static bool is_fair(const PerfSet *set, size_t ring_size, uint64_t locked) {
    unsigned ranks = rank_neighbours();
    if (ring_size > AMPLE_RING && locked > POLITE_TOTAL / ranks)
        return false;
    struct rlimit own;
    uint64_t shared = kernel_setting("perf_event_mlock_kb", 0) * 1024 * set->rings->len;
    return ranks == 1 || ring_size == SMALLEST_RING || getrlimit(RLIMIT_MEMLOCK, &own) ||
           own.rlim_cur >= locked || own.rlim_cur + shared / ranks >= locked;
}

static int add_counter(PerfSet *set, struct perf_event_attr attr, int plan, pid_t tid, int cpu,
                       int leader_fd, bool running) {
    attr.disabled = attr.enable_on_exec = !running && leader_fd < 0;
    PerfCounter counter = {.fd = perf_event_open(&attr, tid, cpu, leader_fd), .plan = plan};
    if (counter.fd >= 0) {
        ioctl(counter.fd, PERF_EVENT_IOC_ID, &counter.id);
        g_array_append_val(set->counters, counter);
    }
    return counter.fd;
}

static bool connect_ring(PerfSet *set, CpuRing *ring, int fd, GError **error) {
    if (!ring->ring) {
        ring->fd = fd;
        if (!(ring->ring = perf_ring_new(fd, ring->size))) {
            g_set_error(error, SOURCE_ERROR, SOURCE_ERROR_NO_MEMORY,
                        "no memory could be locked for perf_event (%s); `ulimit -l` sets the limit",
                        g_strerror(errno));
            return false;
        }
    } else if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd)) {
        return failure(error, "cannot share a ring between events: %s", g_strerror(errno));
    }
    /* Edge-triggered, because the descriptor of a thread that has ended stays ready for good. */
    struct epoll_event wanted = {.events = EPOLLIN | EPOLLET};
    epoll_ctl(set->epoll_fd, EPOLL_CTL_ADD, fd, &wanted);
    if (ring->size < set->ring_size)
        epoll_ctl(set->stray_fd, EPOLL_CTL_ADD, fd, &wanted);
    return true;
}

static bool refuse_open(const EventPlan *plan, pid_t tid, GError **error) {
    if (errno == EMFILE)
        return failure(error, "too few file descriptors: ptu needs two for each CPU and thread "
                              "attached to, and one more for each event; raise `ulimit -n`");
    if (errno == EACCES || errno == EPERM)
        return failure(
            error, "no permission to profile process %d: it must be your own, and not setuid", tid);
    return failure(error, "cannot open the event %s: %s", plan->name, g_strerror(errno));
}

/* An event of its own, so that it can be turned off. Its records are laid out like the timer's. */
static bool track_switches(PerfSet *set, const EventPlan *timer, pid_t tid, CpuRing *ring,
                           bool running, GError **error) {
    struct perf_event_attr attr = timer->attr;
    attr.config = PERF_COUNT_SW_DUMMY;
    attr.sample_period = 0;
    attr.mmap = attr.mmap2 = attr.mmap_data = attr.build_id = false;
    attr.comm = attr.comm_exec = attr.task = false;
    attr.context_switch = true;
    int fd = add_counter(set, attr, SWITCH_TRACKER, tid, ring->cpu, -1, running);
    return fd < 0 ? errno == ESRCH || refuse_open(timer, tid, error)
                  : connect_ring(set, ring, fd, error);
}

/* A copy takes its full size in the ring, however little of it is filled. */
static size_t copy_bytes(size_t ring_size) {
    return MIN(LARGEST_COPY, ring_size / 4 - 1024);
}

static size_t watermark_bytes(size_t ring_size) {
    return ring_size / (ring_size > AMPLE_RING ? 2 : 4);
}

uint64_t perf_set_filling_ns(const PerfSet *set, uint64_t period_ns) {
    return watermark_bytes(set->ring_size) / copy_bytes(set->ring_size) * period_ns;
}

static bool follow_thread(PerfSet *set, const GArray *plans, pid_t tid, bool running,
                          GError **error) {
    for (unsigned r = 0; r < set->rings->len; r++) {
        CpuRing *ring = &g_array_index(set->rings, CpuRing, r);
        for (unsigned p = 0; p < plans->len; p++) {
            const EventPlan *plan = &g_array_index(plans, EventPlan, p);
            if (!CPU_ISSET(ring->cpu, &plan->cpus))
                continue;
            struct perf_event_attr attr = plan->attr;
            attr.sample_stack_user = copy_bytes(ring->size);
            attr.watermark = true;
            attr.wakeup_watermark = watermark_bytes(ring->size);
            int fd = plan->has_leader
                         ? add_counter(set, plan->leader, GROUP_LEADER, tid, ring->cpu, -1, running)
                         : -1;
            if (fd >= 0 || !plan->has_leader)
                fd = add_counter(set, attr, p, tid, ring->cpu, fd, running);
            if (fd < 0)
                return errno == ESRCH || refuse_open(plan, tid, error);
            if (!connect_ring(set, ring, fd, error) ||
                (p == 0 && !track_switches(set, plan, tid, ring, running, error)))
                return false;
        }
    }
    return true;
}

/* A thread that starts meanwhile may or may not inherit its events, so it gets its own as well. */
static bool follow_process(PerfSet *set, const GArray *plans, pid_t pid, GError **error) {
    g_autoptr(GHashTable) followed = g_hash_table_new(nullptr, nullptr);
    for (unsigned round = 0, before = -1;
         round < ATTACH_ROUNDS && before != g_hash_table_size(followed); round++) {
        before = g_hash_table_size(followed);
        g_autoptr(GArray) tids = proc_threads(pid);
        for (unsigned i = 0; i < tids->len; i++) {
            pid_t tid = g_array_index(tids, pid_t, i);
            if (g_hash_table_add(followed, GINT_TO_POINTER(tid)) &&
                !follow_thread(set, plans, tid, true, error))
                return false;
        }
    }
    return set->counters->len || failure(error, "process %d has ended", pid);
}

PerfSet *perf_set_new(const GArray *plans, pid_t pid, bool running, GError **error) {
    for (size_t ring_size = LARGEST_RING;; ring_size /= 2) {
        uint64_t locked;
        g_autoptr(PerfSet) set = lay_out(pid, ring_size, &locked);
        g_autoptr(GError) problem = nullptr;
        if (!is_fair(set, ring_size, locked))
            continue;
        if (running ? follow_process(set, plans, pid, &problem)
                    : follow_thread(set, plans, pid, false, &problem))
            return g_steal_pointer(&set);
        if (problem->domain != SOURCE_ERROR || ring_size == SMALLEST_RING) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return nullptr;
        }
    }
}

static void acknowledge(int epoll_fd) {
    struct epoll_event events[64];
    while (epoll_wait(epoll_fd, events, G_N_ELEMENTS(events), 0) == G_N_ELEMENTS(events))
        continue;
}

void perf_set_acknowledge(PerfSet *set) {
    acknowledge(set->epoll_fd);
    acknowledge(set->stray_fd);
}
