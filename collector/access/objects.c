#include "collector/access/objects.h"

#include <inttypes.h>

#include "collector/heap/heap.h"

/* The mapping that a stack pointer was seen in. */
typedef struct {
    uint64_t start;
    Id process;
    Id thread; /* 0 if several threads have their stacks in it */
} StackPlace;

struct Objects {
    Recorder *recorder;
    GHashTable *stacks;        /* a set of StackPlace, by process and start */
    GHashTable *stack_of;      /* the StackPlace that a LiveThread claimed */
    GHashTable *checked_files; /* what path_is_current() found */
};

static guint stack_place_hash(const void *data) {
    const StackPlace *place = data;
    return place->start / PAGE_BYTES + place->process;
}

static gboolean stack_place_equal(const void *left, const void *right) {
    const StackPlace *a = left, *b = right;
    return a->start == b->start && a->process == b->process;
}

Objects *objects_new(Recorder *recorder) {
    Objects *objects = g_new(Objects, 1);
    objects->recorder = recorder;
    objects->stacks = g_hash_table_new_full(stack_place_hash, stack_place_equal, g_free, nullptr);
    objects->stack_of = g_hash_table_new(nullptr, nullptr);
    objects->checked_files = g_hash_table_new(nullptr, nullptr);
    return objects;
}

void objects_free(Objects *objects) {
    if (!objects)
        return;
    g_hash_table_unref(objects->stacks);
    g_hash_table_unref(objects->stack_of);
    g_hash_table_unref(objects->checked_files);
    g_free(objects);
}

static bool may_be_stack(const Mapping *mapping) {
    return strcmp(mapping->path, "//anon") == 0 || g_str_has_prefix(mapping->path, "[anon");
}

/* A thread's stack is the first mapping that it is seen to run on: later ones are those of signal
 * handlers and coroutines, which lie among other data. */
void objects_see_stack(Objects *objects, const LiveThread *thread, uint64_t stack_pointer) {
    if (thread->tid == thread->process->pid || g_hash_table_contains(objects->stack_of, thread))
        return;
    const Mapping *mapping = address_space_find(thread->process->space, stack_pointer);
    if (!mapping || !may_be_stack(mapping))
        return;
    StackPlace claim = {mapping->start, thread->process->id, thread->id};
    StackPlace *place = g_hash_table_lookup(objects->stacks, &claim);
    if (place) {
        place->thread = 0;
        g_hash_table_insert(objects->stack_of, (void *)thread, nullptr);
        return;
    }
    place = g_memdup2(&claim, sizeof claim);
    g_hash_table_add(objects->stacks, place);
    g_hash_table_insert(objects->stack_of, (void *)thread, place);
}

void objects_forget(Objects *objects, const LiveThread *thread) {
    void *place;
    if (g_hash_table_steal_extended(objects->stack_of, thread, nullptr, &place) && place)
        g_hash_table_remove(objects->stacks, place);
}

static Id stack_owner(Objects *objects, const LiveProcess *process, const Mapping *mapping) {
    if (strcmp(mapping->path, "[stack]") == 0) {
        const LiveThread *first = tasks_find(objects->recorder->tasks, process->pid);
        return first ? first->id : 0;
    }
    const StackPlace *place =
        g_hash_table_lookup(objects->stacks, &(StackPlace){mapping->start, process->id, 0});
    return place ? place->thread : 0;
}

static Object global_at(Experiment *experiment, const Mapping *image, uint64_t address) {
    Object object = {.type = OBJECT_GLOBAL, .path = experiment->modules.at[image->module].path};
    AddressRange range;
    if (binary_variable_range(image->binary, address - image->bias, &range)) {
        Variable variable = {image->module, range.start, .size = range.end - range.start};
        object.variable = experiment_add_variable(experiment, variable);
    } else
        range = binary_extent(image->binary);
    object.address = range.start + image->bias;
    object.size = range.end - range.start;
    return object;
}

/* null if that thread has ended, too. */
static char *mapped_file(pid_t tid, const Mapping *mapping) {
    g_autofree char *link = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
                                            mapping->start, mapping->end);
    return g_file_read_link(link, nullptr);
}

/* The kernel reports neither munmap nor mremap, so a block that realloc has moved may lie where a
 * file once was. A private file mapping gets its name only if /proc still has it when first asked.
 */
static bool path_is_current(Objects *objects, const LiveThread *thread, const Mapping *mapping) {
    const LiveProcess *process = thread->process;
    if (!objects->recorder->live || mapping->shared || *mapping->path != '/' ||
        may_be_stack(mapping))
        return true;
    void *key = (void *)(mapping->start ^ (uintptr_t)mapping->path << 16 ^ process->id), *current;
    if (!g_hash_table_lookup_extended(objects->checked_files, key, nullptr, &current)) {
        g_autofree char *path =
            mapped_file(thread->tid, mapping) ?: mapped_file(process->pid, mapping);
        current = GINT_TO_POINTER(g_strcmp0(path, mapping->path) == 0);
        g_hash_table_insert(objects->checked_files, key, current);
    }
    return current;
}

static Object mapped_at(Objects *objects, const LiveThread *thread, const Mapping *mapping) {
    Object object = {.address = mapping->start, .size = mapping->end - mapping->start};
    object.thread = stack_owner(objects, thread->process, mapping);
    object.type = object.thread ? OBJECT_STACK : OBJECT_MAPPING;
    if (!object.thread && path_is_current(objects, thread, mapping))
        object.path = experiment_add_string(objects->recorder->experiment, mapping->path);
    object_set_shared(&object, mapping);
    return object;
}

Id objects_find(Objects *objects, const LiveThread *thread, uint64_t address, uint64_t raw_ns) {
    Recorder *recorder = objects->recorder;
    const LiveProcess *process = thread->process;
    Id block = recorder->heap ? heap_find_block(recorder->heap, thread, address, raw_ns) : 0;
    if (block)
        return block;
    Object object;
    const Mapping *mapping = address_space_find_image(process->space, address);
    if (mapping)
        object = global_at(recorder->experiment, mapping, address);
    else if ((mapping = address_space_find(process->space, address)))
        object = mapped_at(objects, thread, mapping);
    else
        return 0;
    object.process = process->id;
    return experiment_add_object(recorder->experiment, object);
}
