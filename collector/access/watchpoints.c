#include "collector/access/watchpoints.h"

#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "collector/source/perf_record.h"
#include "collector/source/perf_ring.h"
#include "common/clock.h"

enum { RING_BYTES = 8 * PAGE_BYTES, SELF_TEST_HITS = 8 };

/* A dummy event leads the group and owns the ring: one call starts all the watchpoints, and one
 * that has reached its limit does not stop the others. */
struct Watchpoints {
    int leader_fd;
    int fds[WATCHPOINT_COUNT];
    unsigned count;
    PerfRing *ring;
    struct perf_event_attr attr;
};

static bool open_leader(Watchpoints *watchpoints, pid_t tid) {
    watchpoints->leader_fd = perf_event_open(&watchpoints->attr, tid, -1, -1);
    if (watchpoints->leader_fd < 0)
        return false;
    watchpoints->ring = perf_ring_new_at_most(watchpoints->leader_fd, RING_BYTES);
    return watchpoints->ring;
}

static bool open_range(Watchpoints *watchpoints, pid_t tid, WatchedRange range, unsigned limit) {
    watchpoints->attr.bp_addr = range.address;
    watchpoints->attr.bp_len = range.size;
    int fd = perf_event_open(&watchpoints->attr, tid, -1, watchpoints->leader_fd);
    if (fd < 0)
        return false;
    watchpoints->fds[watchpoints->count++] = fd;
    return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, watchpoints->leader_fd) == 0 &&
           ioctl(fd, PERF_EVENT_IOC_REFRESH, limit) == 0;
}

Watchpoints *watchpoints_new(pid_t tid, const Aim *aim, unsigned hit_limit) {
    Watchpoints *watchpoints = g_new0(Watchpoints, 1);
    struct perf_event_attr *attr = &watchpoints->attr;
    *attr = (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .disabled = true,
        .exclude_kernel = true,
        .exclude_hv = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
    bool opened = open_leader(watchpoints, tid);

    attr->type = PERF_TYPE_BREAKPOINT;
    attr->config = 0;
    attr->bp_type = aim->writes_only ? HW_BREAKPOINT_W : HW_BREAKPOINT_RW;
    attr->sample_period = 1;
    attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
                        PERF_SAMPLE_REGS_USER;
    attr->sample_regs_user = registers_perf_mask();
    for (unsigned i = 0; opened && i < aim->count; i++)
        opened = open_range(watchpoints, tid, aim->ranges[i], hit_limit);
    if (!opened)
        g_clear_pointer(&watchpoints, watchpoints_free);
    return watchpoints;
}

void watchpoints_free(Watchpoints *watchpoints) {
    if (!watchpoints)
        return;
    for (unsigned i = 0; i < watchpoints->count; i++)
        close(watchpoints->fds[i]);
    perf_ring_free(watchpoints->ring);
    if (watchpoints->leader_fd >= 0)
        close(watchpoints->leader_fd);
    g_free(watchpoints);
}

void watchpoints_start(Watchpoints *watchpoints) {
    ioctl(watchpoints->leader_fd, PERF_EVENT_IOC_ENABLE, 0);
}

void watchpoints_stop(Watchpoints *watchpoints) {
    ioctl(watchpoints->leader_fd, PERF_EVENT_IOC_DISABLE, 0);
}

bool watchpoints_next_hit(Watchpoints *watchpoints, uint64_t until_ns, RawRecord *hit) {
    for (const struct perf_event_header *header; (header = perf_ring_peek(watchpoints->ring));) {
        bool is_hit = header->type == PERF_RECORD_SAMPLE &&
                      perf_record_decode(&watchpoints->attr, header, header->size, hit);
        if (is_hit && hit->time_ns > until_ns)
            return false;
        perf_ring_pop(watchpoints->ring);
        if (is_hit)
            return true;
    }
    return false;
}

uint64_t watchpoints_self_test(void) {
    volatile uint64_t word = 0;
    Aim aim = {.ranges = {{(uintptr_t)&word, sizeof word}}, .count = 1};
    Watchpoints *watchpoints = watchpoints_new(0, &aim, SELF_TEST_HITS);
    if (!watchpoints)
        return 0;
    watchpoints_start(watchpoints);
    for (unsigned i = 0; i < 2 * SELF_TEST_HITS; i++)
        word = i;
    watchpoints_stop(watchpoints);

    unsigned count = 0;
    uint64_t last_ns = 0, shortest_ns = NEVER_NS;
    for (RawRecord hit; watchpoints_next_hit(watchpoints, NEVER_NS, &hit); count++) {
        shortest_ns = MIN(shortest_ns, hit.time_ns - last_ns);
        last_ns = hit.time_ns;
    }
    watchpoints_free(watchpoints);
    /* Watchpoints that went on past their limit could all but stop the program. */
    bool works = count >= SELF_TEST_HITS && count < 2 * SELF_TEST_HITS;
    return works ? MAX(shortest_ns, 1) : 0;
}
