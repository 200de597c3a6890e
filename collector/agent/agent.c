#include "collector/agent/agent.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "collector/agent/area.h"

/* NULL if the collector has gone, or belongs to another user or namespace. */
static void *attach(const char *setting) {
    char *rest;
    int segment = (int)strtol(setting, &rest, 10);
    AreaHeader *header = *rest == ':' ? shmat(segment, NULL, 0) : MAP_FAILED;
    if (header == MAP_FAILED)
        return NULL;
    if (header->token != strtoull(rest + 1, NULL, 10)) {
        shmdt(header);
        return NULL;
    }
    madvise(header, header->size, MADV_DONTDUMP);
    return header + 1;
}

__attribute__((constructor)) void agent_start(void) {
    static bool started;
    if (started || !environ)
        return;
    started = true;
    int saved_errno = errno;
    void (*const starts[AREA_COUNT])(void *) = {timer_start, heap_start, calls_start};
    for (char **entry = environ; *entry; entry++) {
        if (strncmp(*entry, AREA_VARIABLE, strlen(AREA_VARIABLE)) != 0)
            continue;
        const char *rest = *entry + strlen(AREA_VARIABLE);
        unsigned kind = rest[0] - '0';
        void *area = kind < AREA_COUNT && rest[1] == '=' ? attach(rest + 2) : NULL;
        if (area && starts[kind])
            starts[kind](area);
    }
    errno = saved_errno;
}
