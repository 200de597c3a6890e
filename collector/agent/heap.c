/* Stands in front of the program's allocator and of mmap. Blocks keep their sizes and places, since
 * those are what is being measured. */
#include <errno.h>
#include <gnu/libc-version.h>
#include <malloc.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/agent/agent.h"
#include "collector/agent/heap_sites.h"

enum {
    HUGE_BYTES = 256 << 10, /* always logged */
    REGION_COUNT = 1 << (ADDRESS_BITS - SHADOW_REGION_BITS),
    /* Small blocks that are logged and alive at once: their deaths must fit in the mailbox. */
    MOST_LOGGED = 8192,
    MOST_LOGGED_PER_SITE = 128,
    /* A thread's births of each class of size that are logged: at a stretch, and in the long run.
     */
    BUDGET_BURST = 1024,
    BUDGET_PER_STAMP = 32,
};

#define THIS_FRAME ((const uint64_t *)__builtin_dwarf_cfa())

typedef struct {
    uint64_t stamp;
    int left;
} Budget;

/* All that the common paths read, in one cacheline. */
static alignas(CACHELINE_BYTES) struct {
    HeapArea *area; /* null unless blocks are being named */
    ShadowEntry **regions;
    unsigned granule_bits;
    bool saw_free;
    void *(*malloc)(size_t); /* the program's allocator */
    void (*free)(void *);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
} hooks;

static atomic_int logged_count;

static THREAD_LOCAL struct {
    uint64_t spent_stamp; /* until the next stamp, small blocks go to the shadow alone */
    Budget small, large;
    uint64_t fork_ns;
} thread;

/* False for a call from within dlsym, which copes with being refused memory. */
[[gnu::noinline]] static bool find_allocator(void) {
    static THREAD_LOCAL bool finding;
    if (finding)
        return false;
    finding = true;
    hooks.free = dlsym(RTLD_NEXT, "free");
    hooks.calloc = dlsym(RTLD_NEXT, "calloc");
    hooks.realloc = dlsym(RTLD_NEXT, "realloc");
    hooks.malloc = dlsym(RTLD_NEXT, "malloc");
    finding = false;
    return true;
}

HOT bool has_allocator(void) {
    return hooks.malloc || find_allocator();
}

static bool send_block(HeapMessageKind kind, const void *address, size_t size,
                       const uint64_t *frame) {
    uint64_t frames[HEAP_MOST_FRAMES];
    size_t frame_bytes = frame ? heap_sites_trace(frame, frames) * sizeof *frames : 0;
    BlockMessage *message =
        mailbox_claim(&hooks.area->mailbox, kind, sizeof *message + frame_bytes);
    if (!message)
        return false;
    message->address = (uintptr_t)address;
    message->size = size;
    memcpy(message->frames, frames, frame_bytes);
    mailbox_send(&hooks.area->mailbox, &message->header);
    return true;
}

/* Births leave room for deaths, which must not go missing. */
static bool send_birth(HeapMessageKind kind, const void *address, size_t size,
                       const uint64_t *frame) {
    bool sent = !mailbox_is_crowded(&hooks.area->mailbox) && send_block(kind, address, size, frame);
    if (!sent && size >= SMALL_BYTES)
        hooks.area->lost_birth = true;
    return sent;
}

static void send_death(HeapMessageKind kind, const void *address, size_t size) {
    if (!send_block(kind, address, size, nullptr))
        hooks.area->lost_ns = clock_now_ns();
}

HOT ShadowEntry **region_of(const void *block) {
    return &hooks.regions[((uintptr_t)block >> SHADOW_REGION_BITS) % REGION_COUNT];
}

HOT ShadowEntry *entry_in(ShadowEntry *region, const void *block) {
    return region + (((uintptr_t)block % (1 << SHADOW_REGION_BITS)) >> hooks.granule_bits);
}

/* null would have an entry beside a heap at low addresses, and all threads would contend for it. */
HOT bool find_entry(const void *block, ShadowEntry **entry) {
    ShadowEntry *region = *region_of(block);
    *entry = entry_in(region, block);
    return LIKELY(region) && LIKELY(block);
}

/* With room for the size of a block in the last granule. */
static size_t region_bytes(void) {
    return ((1 << SHADOW_REGION_BITS >> hooks.granule_bits) + 1) * sizeof(ShadowEntry);
}

static ShadowEntry *make_entry(const void *block) {
    ShadowEntry **region = region_of(block), *none = nullptr;
    ShadowEntry *fresh = *region ? nullptr : agent_map(region_bytes());
    if (fresh && !__atomic_compare_exchange_n(region, &none, fresh, false, __ATOMIC_SEQ_CST,
                                              __ATOMIC_SEQ_CST))
        syscall(SYS_munmap, fresh, region_bytes());
    return *region ? entry_in(*region, block) : nullptr;
}

/* By shifts, which take half the instructions that the compiler spends on the fields. */
HOT ShadowEntry pack(const void *block, uint32_t size, uint64_t stamp, uint32_t site) {
    enum { SITE_SHIFT = TURN_BITS + 1, SIZE_SHIFT = SITE_SHIFT + SITE_BITS };
    uint32_t half = (uint32_t)(uintptr_t)block >> 4 << (SIZE_SHIFT + SIZE_BITS);
    return (ShadowEntry){.bits =
                             stamp % TURN_COUNT | site << SITE_SHIFT | size << SIZE_SHIFT | half};
}

/* The collector may read an entry at any moment. */
HOT void store(ShadowEntry *entry, ShadowEntry value) {
    __atomic_store_n(&entry->bits, value.bits, __ATOMIC_RELEASE);
}

/* What is to be stored in a small block's `entry`. The one after it is stored here, if need be. */
HOT ShadowEntry describe(ShadowEntry *entry, const void *block, size_t size, uint64_t stamp,
                         uint32_t site) {
    if (LIKELY(size < SIZE_FOLLOWS))
        return pack(block, size, stamp, site);
    store(entry + 1, pack(nullptr, SIZE_OF_PREVIOUS, stamp, size));
    return pack(block, SIZE_FOLLOWS, stamp, site);
}

/* A thread that was held up may bring a stamp from an earlier round of turns. */
static void note_use(ShadowEntry entry, uint64_t stamp) {
    _Atomic uint64_t *last = &hooks.area->last_used[entry.logged][entry.turn];
    for (uint64_t seen = *last; seen < stamp && !atomic_compare_exchange_weak(last, &seen, stamp);)
        continue;
}

static bool spend(Budget *budget, uint64_t stamp) {
    if (budget->stamp != stamp) {
        uint64_t earned = (stamp - budget->stamp) / (STAMP_PERIOD_NS / BUDGET_PER_STAMP);
        *budget = (Budget){stamp, (int)MIN(budget->left + earned, BUDGET_BURST)};
    }
    return budget->left > 0 && budget->left--;
}

[[gnu::noinline]] static void log_death(const void *block, ShadowEntry entry) {
    send_death(HEAP_DEATH, block, 0);
    if (entry.size) {
        heap_sites[entry.site].logged--;
        logged_count--;
    }
}

/* A thread's first block with each stamp comes this way, and so does its first that is not logged.
 */
static ShadowEntry add_small(const void *block, size_t size, const uint64_t *frame,
                             ShadowEntry *place) {
    uint64_t stamp = hooks.area->stamp;
    ShadowEntry entry = describe(place, block, size, stamp, heap_sites_walk(frame));
    HeapSite *site = &heap_sites[entry.site];
    if (!spend(&thread.small, stamp))
        thread.spent_stamp = stamp;
    else if (site->logged < MOST_LOGGED_PER_SITE && logged_count < MOST_LOGGED)
        entry.logged = send_birth(HEAP_BIRTH, block, size, frame);
    if (entry.logged) {
        site->logged++;
        logged_count++;
    }
    note_use(entry, stamp);
    return entry;
}

[[gnu::noinline]] static void *add_slowly(void *block, size_t size, const uint64_t *frame) {
    ShadowEntry *entry = block && size ? make_entry(block) : nullptr, value = {};
    if (!entry)
        return block;
    /* The last block here was freed behind the agent's back. */
    if (entry->logged)
        log_death(block, *entry);
    if (size < SMALL_BYTES)
        value = add_small(block, size, frame, entry);
    else if (size >= HUGE_BYTES || spend(&thread.large, hooks.area->stamp))
        value.logged = send_birth(HEAP_BIRTH, block, size, frame);
    store(entry, value);
    return block;
}

/* Whether a small block needs no more than its entry: its region has a shadow, and the thread has
 * logged its fill with the present `stamp`. */
HOT bool is_routine(const void *block, ShadowEntry **entry, uint64_t *stamp) {
    *stamp = atomic_load_explicit(&hooks.area->stamp, memory_order_relaxed);
    return find_entry(block, entry) && LIKELY(*stamp == thread.spent_stamp);
}

[[gnu::noinline]] static void *add_walking(void *block, size_t size, const uint64_t *frame,
                                           ShadowEntry *entry) {
    store(entry, describe(entry, block, size, thread.spent_stamp, heap_sites_walk(frame)));
    return block;
}

[[gnu::noinline]] static void *add_recalling(void *block, size_t size, const uint64_t *frame) {
    ShadowEntry *entry;
    uint64_t stamp;
    if (UNLIKELY(size >= SMALL_BYTES || !is_routine(block, &entry, &stamp)))
        return add_slowly(block, size, frame);
    uint64_t site = heap_sites_recall_chain(frame);
    if (UNLIKELY(!site))
        return add_walking(block, size, frame, entry);
    store(entry, describe(entry, block, size, stamp, site));
    return block;
}

/* Gives `block`, so that the rarer paths are tail calls and the common ones save few registers. */
HOT void *add_block(void *block, size_t size, const uint64_t *frame) {
    ShadowEntry *entry;
    uint64_t site, stamp;
    if (UNLIKELY(size >= SIZE_FOLLOWS || !heap_sites_recall_call(frame, &site) ||
                 !is_routine(block, &entry, &stamp)))
        return add_recalling(block, size, frame);
    store(entry, pack(block, size, stamp, site));
    return block;
}

HOT void remove_block(const void *block) {
    ShadowEntry *entry;
    if (!find_entry(block, &entry))
        return;
    ShadowEntry old = *entry;
    store(entry, (ShadowEntry){});
    if (UNLIKELY(old.logged))
        log_death(block, old);
}

[[gnu::noinline]] static void *malloc_unseen(size_t size) {
    return has_allocator() ? hooks.malloc(size) : nullptr;
}

EXPORTED void *malloc(size_t size) {
    if (UNLIKELY(!hooks.area))
        return hooks.malloc ? hooks.malloc(size) : malloc_unseen(size);
    return add_block(hooks.malloc(size), size, THIS_FRAME);
}

[[gnu::noinline]] static void free_slowly(void *block) {
    if (hooks.area)
        remove_block(block);
    else if (!(hooks.saw_free = has_allocator()))
        return;
    hooks.free(block);
}

EXPORTED void free(void *block) {
    if (UNLIKELY(!hooks.area))
        return hooks.saw_free ? hooks.free(block) : free_slowly(block);
    ShadowEntry *entry;
    if (find_entry(block, &entry)) {
        if (UNLIKELY(entry->logged))
            return free_slowly(block);
        store(entry, (ShadowEntry){});
    }
    hooks.free(block);
}

EXPORTED void *calloc(size_t count, size_t size) {
    if (!hooks.area)
        return has_allocator() ? hooks.calloc(count, size) : nullptr;
    return add_block(hooks.calloc(count, size), count * size, THIS_FRAME);
}

EXPORTED void *realloc(void *block, size_t size) {
    if (!hooks.area)
        return has_allocator() ? hooks.realloc(block, size) : nullptr;
    remove_block(block);
    return add_block(hooks.realloc(block, size), size, THIS_FRAME);
}

#define DEFINE_ALIGNED(name)                                             \
    EXPORTED void *name(size_t alignment, size_t size) {                 \
        if (!hooks.area)                                                 \
            return NEXT(name)(alignment, size);                          \
        return add_block(NEXT(name)(alignment, size), size, THIS_FRAME); \
    }
DEFINE_ALIGNED(aligned_alloc)
DEFINE_ALIGNED(memalign)

EXPORTED void *valloc(size_t size) {
    void *block = NEXT(valloc)(size);
    return hooks.area ? add_block(block, size, THIS_FRAME) : block;
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size) {
    int result = NEXT(posix_memalign)(block, alignment, size);
    if (hooks.area && result == 0)
        add_block(*block, size, THIS_FRAME);
    return result;
}

/* A file's mapping goes by the file's name. */
EXPORTED void *mmap(void *place, size_t size, int protection, int flags, int fd, off_t offset) {
    if (!hooks.area)
        return NEXT(mmap)(place, size, protection, flags, fd, offset);
    if (flags & MAP_FIXED)
        send_death(HEAP_UNMAP, place, roundup(size, PAGE_BYTES));
    void *block = NEXT(mmap)(place, size, protection, flags, fd, offset);
    if (block != MAP_FAILED && (flags & MAP_ANONYMOUS) && !(flags & MAP_STACK))
        send_birth(HEAP_MAP, block, size, THIS_FRAME);
    return block;
}

EXPORTED void *mmap64(void *, size_t, int, int, int, off64_t) __attribute__((alias("mmap")));

EXPORTED int munmap(void *block, size_t size) {
    if (hooks.area)
        send_death(HEAP_UNMAP, block, roundup(size, PAGE_BYTES));
    return NEXT(munmap)(block, size);
}

EXPORTED void *mremap(void *old, size_t old_size, size_t size, int flags, ...) {
    va_list list;
    va_start(list, flags);
    void *place = flags & ~MREMAP_MAYMOVE ? va_arg(list, void *) : nullptr;
    va_end(list);
    if (hooks.area)
        send_death(HEAP_LEAVE, old, roundup(old_size, PAGE_BYTES));
    void *block = NEXT(mremap)(old, old_size, size, flags, place);
    bool failed = block == MAP_FAILED;
    if (hooks.area)
        send_birth(HEAP_REMAP, failed ? old : block, failed ? old_size : size, THIS_FRAME);
    return block;
}

void heap_before_unload(void) {
    if (hooks.area)
        heap_sites_before_unload();
}

void heap_after_unload(void) {
    if (!hooks.area)
        return;
    heap_sites_after_unload();
    send_death(HEAP_UNLOAD, nullptr, 0);
}

static void send_start(HeapArea *shared, pid_t parent_pid) {
    StartMessage *message = mailbox_claim(&shared->mailbox, HEAP_START, sizeof *message);
    if (!message)
        return;
    message->tables =
        (HeapTables){hooks.regions, heap_sites, hooks.granule_bits, (uintptr_t)hooks.malloc};
    message->parent_pid = parent_pid;
    if (parent_pid)
        message->header.time_ns = thread.fork_ns;
    mailbox_send(&shared->mailbox, &message->header);
}

static void prepare_fork(void) {
    thread.fork_ns = clock_now_ns();
}

static void enter_child(void) {
    /* In a new namespace of process ids, ours would mean nothing to the collector. */
    pid_t parent_pid = getppid();
    if (!parent_pid)
        hooks.area = nullptr;
    if (!hooks.area)
        return;
    heap_sites_start(hooks.area);
    send_start(hooks.area, parent_pid);
}

/* An allocator in the executable, or preloaded in front of the agent, gets the calls instead. */
static bool calls_reach_agent(void) {
    void (*volatile programs_free)(void *) = dlsym(RTLD_DEFAULT, "free");
    hooks.saw_free = false;
    programs_free(nullptr);
    return hooks.saw_free;
}

/* No two blocks of the C library's allocator begin within 32 bytes. */
static unsigned granule_bits(void) {
    Dl_info allocator, library;
    bool known = dladdr(hooks.malloc, &allocator) && dladdr(gnu_get_libc_version(), &library);
    return known && allocator.dli_fbase == library.dli_fbase ? 5 : 3;
}

void heap_start(void *shared) {
    hooks.regions = calls_reach_agent() ? agent_map(REGION_COUNT * sizeof *hooks.regions) : nullptr;
    hooks.granule_bits = granule_bits();
    send_start(shared, 0);
    if (!hooks.regions)
        return;
    heap_sites_start(shared);
    pthread_atfork(prepare_fork, nullptr, enter_child);
    hooks.area = shared;
}
