#include "collector/heap/heap.h"

#include <errno.h>

#include "collector/access/objects.h"
#include "collector/heap/faults.h"
#include "collector/heap/own_code.h"
#include "collector/heap/shadow.h"
#include "collector/observer.h"
#include "collector/preload/inbox.h"
#include "collector/preload/preload.h"
#include "common/clock.h"

enum {
    STAMPS_KEPT = 16,
    CHECKS_PER_FLUSH = 128, /* of blocks from the shadow, for whether they are still alive */
};

typedef struct {
    HeapTables tables; /* zeros until its agent has reported */
    BlockSet logged, mapped;
    BlockSet sighted; /* small blocks that were found in the shadow */
    pid_t reader_tid; /* through which they last were */
    uint64_t checked_address;
    uint64_t unloaded_ns;
} ProcessHeap;

/* From `published_ns` on, the agent marks new blocks with `value` or later. */
typedef struct {
    uint64_t value, published_ns;
} Stamp;

struct Heap {
    Recorder *recorder;
    HeapArea *area;
    Inbox *inbox;
    Faults *faults;
    GHashTable *processes;     /* ProcessHeap, by pid */
    GHashTable *remapping;     /* the tids between HEAP_LEAVE of a block and HEAP_REMAP */
    Stamp stamps[STAMPS_KEPT]; /* newest first */
    uint64_t collected_ns;
    bool bypassed; /* by some process's allocator */
};

static void process_heap_free(void *data) {
    ProcessHeap *process = data;
    block_set_free(&process->logged);
    block_set_free(&process->mapped);
    block_set_free(&process->sighted);
    g_free(process);
}

static ProcessHeap *find_process(Heap *heap, pid_t pid) {
    ProcessHeap *process = g_hash_table_lookup(heap->processes, GINT_TO_POINTER(pid));
    return process && process->tables.regions ? process : nullptr;
}

/* Small blocks need no copying: a child has its parent's shadow. */
static ProcessHeap *add_process(Heap *heap, pid_t pid, pid_t parent_pid, uint64_t time_ns) {
    Recorder *recorder = heap->recorder;
    ProcessHeap *process = g_new(ProcessHeap, 1);
    *process = (ProcessHeap){.logged = block_set_new(recorder),
                             .mapped = block_set_new(recorder),
                             .sighted = block_set_new(recorder)};
    const ProcessHeap *parent = find_process(heap, parent_pid);
    if (parent) {
        block_set_inherit(&process->logged, &parent->logged, SMALL_BYTES, time_ns);
        block_set_inherit(&process->mapped, &parent->mapped, 0, time_ns);
        process->unloaded_ns = parent->unloaded_ns;
    }
    g_hash_table_insert(heap->processes, GINT_TO_POINTER(pid), process);
    return process;
}

static void start_process(Heap *heap, const Letter *letter) {
    StartMessage message = *(const StartMessage *)letter->whole;
    pid_t pid = letter->header.pid;
    if (!message.tables.regions) {
        heap->bypassed = true;
        return;
    }
    recorder_run(heap->recorder)->measured |= MEASURED_HEAP;
    ProcessHeap *process = g_hash_table_lookup(heap->processes, GINT_TO_POINTER(pid));
    if (!process || process->tables.regions || !message.parent_pid)
        process = add_process(heap, pid, message.parent_pid, letter->header.time_ns);
    process->tables = message.tables;
}

static void answer(Heap *heap, const LiveProcess *process, uint64_t address) {
    Owner owner = is_own_code(process->space, address - 1) ? OWNER_PROGRAM : OWNER_RUNTIME;
    heap->area->answers[answer_place(address)] = address << OWNER_BITS | owner;
}

static void apply_letter(Heap *heap, ProcessHeap *process, const Letter *letter) {
    const BlockMessage *message = letter->whole;
    const LiveThread *thread = tasks_find(heap->recorder->tasks, letter->header.tid);
    uint64_t time_ns = letter->header.time_ns;
    HeapBlock fields = {.address = message->address,
                        .size = MAX(message->size, 1),
                        .start_ns = time_ns,
                        .thread = thread ? thread->id : 0,
                        .depth = (letter->header.size - sizeof *message) / sizeof(uint64_t)};
    HeapBlock *dead;
    void *tid = GINT_TO_POINTER(letter->header.tid);
    if (fields.address + fields.size < fields.address)
        return;
    switch (letter->header.kind) {
    case HEAP_BIRTH:
        block_set_add(&process->logged, block_new(&fields, message->frames));
        break;
    case HEAP_DEATH:
        if ((dead = block_set_find(&process->logged, fields.address, 1)))
            block_set_end(&process->logged, dead, time_ns);
        break;
    case HEAP_MAP:
        block_set_add(&process->mapped, block_new(&fields, message->frames));
        break;
    case HEAP_REMAP:
        if (g_hash_table_remove(heap->remapping, tid))
            block_set_add(&process->mapped, block_new(&fields, message->frames));
        break;
    case HEAP_LEAVE:
        if (block_set_find(&process->mapped, fields.address, 1))
            g_hash_table_add(heap->remapping, tid);
        else
            g_hash_table_remove(heap->remapping, tid);
        [[fallthrough]];
    case HEAP_UNMAP:
        block_set_cut(&process->mapped, fields.address, fields.size, time_ns);
        break;
    case HEAP_ASK:
        if (thread)
            answer(heap, thread->process, fields.address);
        break;
    case HEAP_UNLOAD:
        process->unloaded_ns = time_ns;
        break;
    }
}

static void apply_letters(Heap *heap, uint64_t until_ns) {
    for (Letter letter; inbox_take(heap->inbox, until_ns, &letter);) {
        ProcessHeap *process = find_process(heap, letter.header.pid);
        if (letter.header.kind == HEAP_START)
            start_process(heap, &letter);
        else if (process && letter.header.size >= sizeof(BlockMessage))
            apply_letter(heap, process, &letter);
        inbox_release(heap->inbox, &letter);
    }
}

/* A block whose death may have been lost is no longer trusted. */
static HeapBlock *find_in_log(Heap *heap, const BlockSet *set, uint64_t address, uint64_t raw_ns) {
    HeapBlock *block = block_set_find(set, address, 1);
    return block && block->start_ns <= raw_ns && block->start_ns > heap->area->lost_ns ? block
                                                                                       : nullptr;
}

/* An allocator's own mappings hold many blocks, and files go by their names. */
static HeapBlock *find_mapped(Heap *heap, ProcessHeap *process, AddressSpace *space,
                              uint64_t address, uint64_t raw_ns) {
    HeapBlock *block = find_in_log(heap, &process->mapped, address, raw_ns);
    if (!block || !block->depth)
        return nullptr;
    const Mapping *caller = address_space_find(space, block->frames[0]);
    const Mapping *allocator = address_space_find(space, process->tables.allocator);
    return caller && allocator && caller->module != allocator->module ? block : nullptr;
}

/* A time by which a block with this entry had surely been allocated; NEVER_NS if none is past. */
static uint64_t born_by_ns(const Heap *heap, ShadowEntry entry) {
    uint64_t value = heap->area->last_used[entry.logged][entry.turn];
    for (int i = 0; i < STAMPS_KEPT; i++)
        if (heap->stamps[i].value <= value)
            return i ? heap->stamps[i - 1].published_ns : NEVER_NS;
    return MIN(value + STAMP_PERIOD_NS, heap->stamps[STAMPS_KEPT - 1].published_ns);
}

static bool is_same_sighting(const HeapBlock *a, const HeapBlock *b) {
    return a->address == b->address && a->size == b->size && a->entry.bits == b->entry.bits;
}

/* The shadow shows the present. Its block held the address at `raw_ns` too if it is older.
 * That overrules a `logged` block, which must have been freed behind the agent's back. */
static HeapBlock *find_in_shadow(Heap *heap, ProcessHeap *process, const LiveThread *thread,
                                 uint64_t address, uint64_t raw_ns, const HeapBlock *logged) {
    process->reader_tid = thread->tid;
    HeapBlock found;
    if (raw_ns < heap->stamps[STAMPS_KEPT - 1].published_ns ||
        !shadow_find(&process->tables, thread, address, &found))
        return nullptr;
    found.start_ns = born_by_ns(heap, found.entry);
    if (found.start_ns > raw_ns || (logged && found.entry.logged))
        return nullptr;
    HeapBlock *block = block_set_find(&process->sighted, address, 1);
    if (!block || !is_same_sighting(block, &found)) {
        uint64_t frames[HEAP_MOST_FRAMES];
        found.depth = shadow_frames(&process->tables, thread, found.entry.site, frames);
        block_set_add(&process->sighted, block = block_new(&found, frames));
    }
    block->seen_ns = MAX(block->seen_ns, raw_ns);
    return block;
}

/* Only for large blocks and variables: a small one shares its pages with others. */
static Id touched_object(Heap *heap, LiveThread *thread, uint64_t address, uint64_t raw_ns) {
    LiveProcess *live = thread->process;
    ProcessHeap *process = find_process(heap, live->pid);
    HeapBlock *block = nullptr;
    if (process)
        block = find_in_log(heap, &process->logged, address, raw_ns)
                    ?: find_mapped(heap, process, live->space, address, raw_ns);
    if (block)
        return block->size < SMALL_BYTES
                   ? 0
                   : block_object(block, heap->recorder, live, process->unloaded_ns);
    const Mapping *image = address_space_find_image(live->space, address);
    AddressRange variable;
    if (image && is_own_code(live->space, image->start) &&
        binary_variable_range(image->binary, address - image->bias, &variable) &&
        variable.end - variable.start >= SMALL_BYTES)
        return objects_find(heap->recorder->objects, thread, address, raw_ns);
    return 0;
}

static void add_first_touch(Heap *heap, const RawRecord *fault) {
    Recorder *recorder = heap->recorder;
    LiveThread *thread = recorder->paused ? nullptr : tasks_find(recorder->tasks, fault->tid);
    Id object =
        thread ? touched_object(heap, thread, fault->sample.data_address, fault->time_ns) : 0;
    if (!object)
        return;
    FirstTouch touch = {
        .time_ns = recorder_time(recorder, fault->time_ns),
        .address = fault->sample.data_address,
        .pages = MIN(fault->sample.weight, UINT32_MAX),
        .thread = thread->id,
        .stack = unwinder_copied_stack(recorder->unwinder, thread, &fault->sample.user),
        .object = object,
        .cpu = fault->cpu,
    };
    experiment_add_first_touch(recorder->experiment, touch);
}

/* Takes in the births, deaths and page faults up to `raw_ns`, each in its turn. */
static void advance(Heap *heap, uint64_t raw_ns) {
    if (raw_ns > heap->collected_ns) {
        heap->collected_ns = clock_now_ns();
        inbox_collect(heap->inbox);
        if (heap->faults)
            faults_collect(heap->faults);
    }
    /* Set aside meanwhile, because finding the Object of a fault can lead back here. */
    Faults *faults = g_steal_pointer(&heap->faults);
    for (const RawRecord *fault; faults && (fault = faults_take(faults, raw_ns));) {
        apply_letters(heap, fault->time_ns);
        add_first_touch(heap, fault);
    }
    heap->faults = faults;
    apply_letters(heap, raw_ns);
}

Id heap_find_block(Heap *heap, const LiveThread *thread, uint64_t address, uint64_t raw_ns) {
    const LiveProcess *live = thread->process;
    advance(heap, raw_ns);
    ProcessHeap *process = find_process(heap, live->pid);
    if (!process)
        return 0;
    HeapBlock *block = find_in_log(heap, &process->logged, address, raw_ns);
    block = find_in_shadow(heap, process, thread, address, raw_ns, block) ?: block;
    if (!block)
        block = find_mapped(heap, process, live->space, address, raw_ns);
    return block ? block_object(block, heap->recorder, live, process->unloaded_ns) : 0;
}

static void publish_stamp(Heap *heap) {
    memmove(heap->stamps + 1, heap->stamps, sizeof heap->stamps - sizeof *heap->stamps);
    uint64_t now_ns = clock_now_ns(), turn = (heap->stamps[0].value + 1) % TURN_COUNT;
    heap->area->stamp = heap->stamps[0].value = now_ns - now_ns % TURN_COUNT + turn;
    heap->stamps[0].published_ns = clock_now_ns();
}

static void *create(Recorder *recorder, Launch *launch, GError **error) {
    if (recorder->options->analysis != ANALYSIS_MEMORY || !recorder->live)
        return nullptr;
    const char *obstacle = preload_obstacle(launch);
    if (obstacle) {
        experiment_note(recorder->experiment,
                        "Heap blocks are not named: the program %s, so it ran without the agent.",
                        obstacle);
        return nullptr;
    }
    const TrayShape shapes[TRAY_COUNT] = {
        {192, MIN(32768 + 4096 * g_get_num_processors(), 1 << 19)}};
    HeapArea *area =
        preload_share(launch, AREA_HEAP, sizeof *area + inbox_room_bytes(shapes), error);
    if (!area)
        return nullptr;
    Heap *heap = g_new(Heap, 1);
    *heap = (Heap){.recorder = recorder,
                   .area = area,
                   .inbox = inbox_new(&area->mailbox, shapes),
                   .processes = g_hash_table_new_full(nullptr, nullptr, nullptr, process_heap_free),
                   .remapping = g_hash_table_new(nullptr, nullptr)};
    publish_stamp(heap);
    return recorder->heap = heap;
}

static void start(void *state, pid_t pid) {
    Heap *heap = state;
    heap->faults = faults_new(pid);
    if (heap->faults)
        recorder_run(heap->recorder)->measured |= MEASURED_FIRST_TOUCH;
    else
        experiment_note(heap->recorder->experiment,
                        "First touch was not measured: page faults cannot be sampled (%s).",
                        g_strerror(errno));
}

static void take_record(void *state, LiveThread *thread, const RawRecord *record) {
    Heap *heap = state;
    /* By the time that a child gets to report, its parent may have freed what it inherited. */
    if (record->kind == RAW_FORK && record->pid != record->parent.pid) {
        advance(heap, record->time_ns);
        if (!find_process(heap, record->pid))
            add_process(heap, record->pid, record->parent.pid, record->time_ns);
    }
    bool exec = raw_is_exec(record);
    if (!exec && record->kind != RAW_EXIT)
        return;
    /* After an exec the old mappings are gone already, so nothing more of that heap is named. */
    if (exec)
        g_hash_table_remove(heap->processes, GINT_TO_POINTER(record->pid));
    advance(heap, record->time_ns);
    if (exec || thread->process->thread_count == 1)
        g_hash_table_remove(heap->processes, GINT_TO_POINTER(record->pid));
}

static uint64_t tick(void *state, uint64_t now_ns) {
    Heap *heap = state;
    advance(heap, now_ns);
    if (clock_now_ns() >= heap->stamps[0].published_ns + STAMP_PERIOD_NS)
        publish_stamp(heap);
    return heap->stamps[0].published_ns + STAMP_PERIOD_NS;
}

/* Ends the lifetimes of sighted blocks that have gone, a few at a time. */
static void check_sighted(void *pid, void *value, void *state) {
    Heap *heap = state;
    ProcessHeap *process = value;
    Tasks *tasks = heap->recorder->tasks;
    const LiveThread *reader =
        tasks_find(tasks, process->reader_tid) ?: tasks_find(tasks, GPOINTER_TO_INT(pid));
    uint64_t now_ns = clock_now_ns();
    for (int checks = 0; reader && checks < CHECKS_PER_FLUSH; checks++) {
        HeapBlock found, last = {.address = process->checked_address, .size = 1};
        GTreeNode *node = g_tree_upper_bound(process->sighted.tree, &last);
        HeapBlock *block = node ? g_tree_node_value(node) : nullptr;
        process->checked_address = block ? block->address : 0;
        if (!block)
            break;
        if (shadow_find(&process->tables, reader, block->address, &found) &&
            is_same_sighting(block, &found))
            block->seen_ns = now_ns;
        else if (shadow_is_readable(&process->tables, reader))
            block_set_end(&process->sighted, block, now_ns);
    }
}

static void flush(void *state, uint64_t now_ns, bool last) {
    Heap *heap = state;
    advance(heap, now_ns);
    if (!last) {
        g_hash_table_foreach(heap->processes, check_sighted, heap);
        return;
    }
    g_hash_table_remove_all(heap->processes);
    Experiment *experiment = heap->recorder->experiment;
    if (heap->bypassed)
        experiment_note(experiment,
                        "Heap blocks are not named in a program that has its own malloc.");
    if (heap->area->lost_ns || heap->area->lost_birth)
        experiment_note(experiment, "Some heap blocks are not named: the collector fell behind.");
}

static void heap_free(void *state) {
    Heap *heap = state;
    heap->recorder->heap = nullptr;
    g_hash_table_unref(heap->processes);
    g_hash_table_unref(heap->remapping);
    faults_free(heap->faults);
    inbox_free(heap->inbox);
    preload_unshare(heap->area);
    g_free(heap);
}

const Observer heap_observer = {create, start, take_record, nullptr, tick, flush, heap_free};
