#include "collector/agent/agent.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/agent/area.h"
#include "collector/agent/exec.h"
#include "collector/agent/timer.h"

/* null if the collector has gone, or belongs to another user or namespace. */
static void *attach(const char *setting) {
    char *rest;
    int segment = (int)strtol(setting, &rest, 10);
    AreaHeader *header = *rest == ':' ? shmat(segment, nullptr, 0) : MAP_FAILED;
    if (header == MAP_FAILED)
        return nullptr;
    /* The creator has no id here if this is another namespace of process ids. */
    struct shmid_ds status;
    if (header->token != strtoull(rest + 1, nullptr, 10) ||
        shmctl(segment, IPC_STAT, &status) != 0 || !status.shm_cpid) {
        shmdt(header);
        return nullptr;
    }
    madvise(header, header->size, MADV_DONTDUMP);
    return header + 1;
}

[[gnu::constructor]] void agent_start(void) {
    static bool started;
    if (started || !environ)
        return;
    started = true;
    int saved_errno = errno;
    void (*const starts[AREA_COUNT])(void *) = {timer_start, heap_start, calls_start};
    exec_start();
    for (unsigned kind = 0; kind < AREA_COUNT; kind++) {
        const char *setting = exec_area_setting(kind);
        void *area = setting ? attach(setting) : nullptr;
        if (area)
            starts[kind](area);
    }
    errno = saved_errno;
}

void *agent_map(size_t size) {
    int saved_errno = errno;
    void *memory = (void *)syscall(SYS_mmap, nullptr, size, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    errno = saved_errno;
    return memory == MAP_FAILED ? nullptr : memory;
}

EXPORTED int dlclose(void *library) {
    int saved_errno = errno;
    timer_before_unload();
    heap_before_unload();
    errno = saved_errno;
    int result = NEXT(dlclose)(library);
    timer_after_unload();
    heap_after_unload();
    return result;
}
