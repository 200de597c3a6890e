/* Patches the entries of functions as the collector directs, so that their calls are counted. */
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/agent/agent.h"
#include "collector/agent/calls_area.h"
#include "common/isa/count_routine.h"
#include "common/isa/registers.h"

/* Planning a very large module takes the collector some seconds. */
constexpr uint64_t PATIENCE_NS = 60 * SECOND_NS;
constexpr uint64_t ROOM_STEP_BYTES = UINT64_C(16) << 20;
constexpr uint64_t REACH_BYTES = UINT64_C(1) << 30;

[[gnu::used]] CountSettings calls_settings;
[[gnu::used]] THREAD_LOCAL uint64_t *calls_stripe;
DEFINE_COUNT_ROUTINE(ptu_count_call, calls_settings, calls_stripe);

typedef struct {
    CallsArea *area;
    uint64_t deadline_ns;
    bool program;
} Patcher;

static bool wait_a_little(const Patcher *patcher) {
    nanosleep(&(struct timespec){.tv_nsec = 200000}, nullptr);
    return !patcher->area->closed && clock_now_ns() < patcher->deadline_ns &&
           (kill(patcher->area->collector_pid, 0) == 0 || errno != ESRCH);
}

static bool ask(const Patcher *patcher, CallsQuestion question) {
    CallsArea *area = patcher->area;
    area->question = question;
    for (uint32_t serial = ++area->asked; area->answered != serial;)
        if (!wait_a_little(patcher))
            return false;
    return true;
}

static bool map_at(uint64_t address, uint64_t size) {
    long mapped = syscall(SYS_mmap, address, size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped != -1 && (uint64_t)mapped != address)
        syscall(SYS_munmap, mapped, size);
    return (uint64_t)mapped == address;
}

/* Maps memory within a jump's reach of `base`: below it if possible, else so far above that the
 * heap still has room to grow. Gives 0 on failure. */
static uint64_t make_room(uint64_t base, uint64_t size) {
    /* A spare page keeps the kernel from joining the rooms of two modules into one mapping. */
    size = (size + 2 * PAGE_BYTES - 1) & -(uint64_t)PAGE_BYTES;
    for (uint64_t distance = size; distance < base && distance < REACH_BYTES;
         distance += ROOM_STEP_BYTES)
        if (map_at(base - distance, size))
            return base - distance;
    for (uint64_t distance = REACH_BYTES * 7 / 4; distance; distance -= ROOM_STEP_BYTES)
        if (map_at(base + distance, size))
            return base + distance;
    return 0;
}

static bool is_code(const ElfW(Phdr) * segment) {
    return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

/* The code stays executable throughout, since it may be that of mprotect itself. */
static bool patch_segment(const CallsAnswer *answer, uint64_t start, const ElfW(Phdr) * segment) {
    void *page = (void *)(start & -(uint64_t)PAGE_BYTES);
    size_t size = start % PAGE_BYTES + segment->p_memsz;
    if (mprotect(page, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    for (const CallsPatch *patch = answer->patches; patch < answer->patches + answer->patch_count;
         patch++)
        /* Not memcpy, which could be half patched. */
        for (unsigned i = 0; i < patch->size && patch->address - start < segment->p_memsz; i++)
            ((volatile uint8_t *)patch->address)[i] = patch->bytes[i];
    mprotect(page, size, PROT_READ | PROT_EXEC | (segment->p_flags & PF_W ? PROT_WRITE : 0));
    return true;
}

static bool patch_module(const Patcher *patcher, const struct dl_phdr_info *module) {
    const ElfW(Phdr) *end = module->dlpi_phdr + module->dlpi_phnum;
    CallsQuestion question = {.routine = (uint64_t)ptu_count_call, .program = patcher->program};
    uint64_t base = UINT64_MAX;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < end; segment++) {
        uint64_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && start < base)
            base = start;
        if (is_code(segment) && question.routine - start < segment->p_memsz)
            return true;
        if (is_code(segment))
            question.code = start;
    }
    const CallsAnswer *answer = &patcher->area->answer;
    if (question.code && !ask(patcher, question))
        return false;
    uint64_t size = question.code ? answer->code_size : 0;
    if (!size)
        return true;
    question.room = make_room(base & -(uint64_t)PAGE_BYTES, size);
    if (!question.room || !ask(patcher, question) || answer->code_size != size)
        return false;
    memcpy((void *)question.room, answer->code, size);
    bool patched = mprotect((void *)question.room, size, PROT_READ | PROT_EXEC) == 0;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < end && patched; segment++)
        if (is_code(segment))
            patched = patch_segment(answer, module->dlpi_addr + segment->p_vaddr, segment);
    return patched;
}

/* The executable comes first. */
static int visit_module(struct dl_phdr_info *module, size_t, void *context) {
    Patcher *patcher = context;
    patcher->area->failures += !patch_module(patcher, module);
    patcher->program = false;
    return !patcher->area->libraries;
}

static void leave_stripe_to_parent(void) {
    calls_stripe = nullptr;
}

void calls_start(void *shared) {
    CallsArea *area = shared;
    calls_settings = (CountSettings){.dealt = &area->stripes_dealt,
                                     .mask = area->stripe_count - 1,
                                     .stride = sizeof *area->stripes,
                                     .stripes = area->stripes[0]};
    pthread_atfork(nullptr, nullptr, leave_stripe_to_parent);
    Patcher patcher = {area, clock_now_ns() + PATIENCE_NS, true};
    while (!atomic_compare_exchange_strong(&area->asker, &(int32_t){}, getpid()))
        if (!wait_a_little(&patcher)) {
            area->failures++;
            return;
        }
    dl_iterate_phdr(visit_module, &patcher);
    area->asker = 0;
}
