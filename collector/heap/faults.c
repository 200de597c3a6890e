#include "collector/heap/faults.h"

#include <errno.h>
#include <unistd.h>

#include "collector/source/machine.h"
#include "collector/source/perf_record.h"
#include "collector/source/perf_ring.h"
#include "common/arithmetic.h"

enum {
    FAULTS_HZ = 1000,  /* the kernel takes every fault until they come faster than this */
    STACK_BYTES = 512, /* enough to get from memset to its caller */
    RING_BYTES = 128 << 10,
};

typedef struct {
    int fd;
    PerfRing *ring;
} Reader;

typedef struct {
    RawRecord record;
    uint8_t stack[STACK_BYTES];
} Fault;

struct Faults {
    struct perf_event_attr attr;
    GArray *readers;
    GQueue queue;
    Fault *taken;
};

static bool add_reader(Faults *faults, pid_t pid, int cpu) {
    Reader reader = {.fd = perf_event_open(&faults->attr, pid, cpu, -1)};
    if (reader.fd < 0)
        return false;
    reader.ring = perf_ring_new_at_most(reader.fd, RING_BYTES);
    g_array_append_val(faults->readers, reader);
    return reader.ring;
}

Faults *faults_new(pid_t pid) {
    Faults *faults = g_new0(Faults, 1);
    faults->readers = g_array_new(false, false, sizeof(Reader));
    faults->attr = (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_PAGE_FAULTS,
        .freq = true,
        .sample_freq = FAULTS_HZ,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
                       PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER |
                       PERF_SAMPLE_STACK_USER,
        .sample_regs_user = registers_perf_mask(),
        .sample_stack_user = STACK_BYTES,
        .disabled = true,
        .enable_on_exec = true,
        .inherit = true,
        .exclude_kernel = true,
        .exclude_hv = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
    cpu_set_t online = cpus_online();
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &online) && !add_reader(faults, pid, cpu)) {
            int cause = errno;
            faults_free(faults);
            errno = cause;
            return nullptr;
        }
    return faults;
}

void faults_free(Faults *faults) {
    if (!faults)
        return;
    for (unsigned i = 0; i < faults->readers->len; i++) {
        perf_ring_free(g_array_index(faults->readers, Reader, i).ring);
        close(g_array_index(faults->readers, Reader, i).fd);
    }
    g_array_unref(faults->readers);
    g_queue_clear_full(&faults->queue, g_free);
    g_free(faults->taken);
    g_free(faults);
}

static void queue_fault(Faults *faults, const RawRecord *record) {
    Fault *fault = g_new(Fault, 1);
    fault->record = *record;
    Snapshot *user = &fault->record.sample.user;
    user->stack_size = MIN(user->stack_size, STACK_BYTES);
    if (user->stack_size)
        user->stack = memcpy(fault->stack, user->stack, user->stack_size);
    g_queue_push_tail(&faults->queue, fault);
}

static int compare_faults(const void *left, const void *right, void *) {
    uint64_t a = ((const Fault *)left)->record.time_ns, b = ((const Fault *)right)->record.time_ns;
    return ORDER(a, b);
}

void faults_collect(Faults *faults) {
    for (unsigned i = 0; i < faults->readers->len; i++) {
        PerfRing *ring = g_array_index(faults->readers, Reader, i).ring;
        for (const struct perf_event_header *header; (header = perf_ring_peek(ring));
             perf_ring_pop(ring)) {
            RawRecord record;
            if (perf_record_decode(&faults->attr, header, header->size, &record) &&
                record.kind == RAW_SAMPLE)
                queue_fault(faults, &record);
        }
    }
    g_queue_sort(&faults->queue, compare_faults, nullptr);
}

const RawRecord *faults_take(Faults *faults, uint64_t until_ns) {
    const Fault *oldest = g_queue_peek_head(&faults->queue);
    if (!oldest || oldest->record.time_ns > until_ns)
        return nullptr;
    g_free(faults->taken);
    faults->taken = g_queue_pop_head(&faults->queue);
    return &faults->taken->record;
}
