#include "collector/source/perf_ring.h"

#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/isa/registers.h"

struct PerfRing {
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size;
    uint64_t head, tail;
    const struct perf_event_header *current;
    uint8_t *joined; /* room for a record that wraps around the end */
};

int perf_event_open(struct perf_event_attr *attr, pid_t tid, int cpu, int group_fd) {
    attr->size = sizeof *attr;
    return syscall(SYS_perf_event_open, attr, tid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
}

PerfRing *perf_ring_new(int fd, size_t size) {
    uint8_t *pages = mmap(nullptr, PAGE_BYTES + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (pages == MAP_FAILED)
        return nullptr;
    PerfRing *ring = g_new(PerfRing, 1);
    *ring = (PerfRing){.control = (void *)pages, .data = pages + PAGE_BYTES, .size = size};
    return ring;
}

PerfRing *perf_ring_new_at_most(int fd, size_t size) {
    PerfRing *ring = nullptr;
    for (; !ring && size >= PAGE_BYTES; size /= 2)
        ring = perf_ring_new(fd, size);
    return ring;
}

void perf_ring_free(PerfRing *ring) {
    if (!ring)
        return;
    munmap(ring->control, PAGE_BYTES + ring->size);
    g_free(ring->joined);
    g_free(ring);
}

const struct perf_event_header *perf_ring_peek(PerfRing *ring) {
    if (ring->current)
        return ring->current;
    if (ring->tail == ring->head)
        ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    if (ring->tail == ring->head)
        return nullptr;
    /* Records are multiples of 8 bytes, so a header itself never wraps. */
    size_t at = ring->tail & (ring->size - 1), before_end = ring->size - at;
    const struct perf_event_header *header = (const void *)(ring->data + at);
    if (header->size <= before_end)
        return ring->current = header;
    if (!ring->joined)
        ring->joined = g_malloc(UINT16_MAX);
    memcpy(ring->joined, header, before_end);
    memcpy(ring->joined + before_end, ring->data, header->size - before_end);
    return ring->current = (const void *)ring->joined;
}

/* The kernel may overwrite a record as soon as the tail passes it, so the store comes after every
 * read of the record. */
void perf_ring_pop(PerfRing *ring) {
    ring->tail += ring->current->size;
    ring->current = nullptr;
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
