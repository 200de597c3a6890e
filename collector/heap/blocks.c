#include "collector/heap/blocks.h"

#include "collector/access/objects.h"
#include "collector/unwind/locate.h"

HeapBlock *block_new(const HeapBlock *fields, const uint64_t *frames) {
    HeapBlock *block = g_malloc(sizeof *block + fields->depth * sizeof *frames);
    *block = *fields;
    block->object = 0;
    memcpy(block->frames, frames, fields->depth * sizeof *frames);
    return block;
}

static Id block_stack(const HeapBlock *block, Recorder *recorder, const LiveProcess *process,
                      uint64_t unloaded_ns) {
    uint32_t depth = 0;
    for (; depth < block->depth; depth++) {
        const Mapping *code = address_space_find(process->space, block->frames[depth] - 1);
        if (!code || !code->executable ||
            (unloaded_ns > block->start_ns &&
             code->time_ns > recorder_time(recorder, block->start_ns)))
            break;
    }
    Experiment *experiment = recorder->experiment;
    Id stack = depth ? experiment_truncated_root(experiment) : 0;
    while (depth--) {
        Id location = locate(experiment, process->space, block->frames[depth] - 1);
        experiment_add_pointee(experiment, (Pointee){.location = location});
        stack = experiment_add_stack(experiment, (Stack){stack, location});
    }
    return stack;
}

Id block_object(HeapBlock *block, Recorder *recorder, const LiveProcess *process,
                uint64_t unloaded_ns) {
    if (block->object)
        return block->object;
    Object object = {.process = process->id,
                     .type = OBJECT_HEAP,
                     .address = block->address,
                     .size = block->size,
                     .stack = block_stack(block, recorder, process, unloaded_ns)};
    const Mapping *mapping = address_space_find(process->space, block->address);
    if (mapping)
        object_set_shared(&object, mapping);
    if (object.stack)
        block->object = experiment_add_object(recorder->experiment, object);
    return block->object;
}

/* Ranges that overlap compare as equal. */
static int compare_blocks(const void *left, const void *right, void *) {
    const HeapBlock *a = left, *b = right;
    if (a->address < b->address)
        return -(b->address - a->address >= a->size);
    return a->address - b->address >= b->size;
}

BlockSet block_set_new(Recorder *recorder) {
    return (BlockSet){recorder, g_tree_new_full(compare_blocks, nullptr, nullptr, g_free)};
}

static void add_lifetime(Recorder *recorder, const HeapBlock *block, bool freed, uint64_t end_ns) {
    if (!block->object)
        return;
    Lifetime lifetime = {.object = block->object,
                         .thread = block->thread,
                         .start_ns = recorder_time(recorder, block->start_ns),
                         .end_ns =
                             freed ? recorder_time(recorder, MAX(end_ns, block->start_ns)) : 0,
                         .freed = freed};
    experiment_add_lifetime(recorder->experiment, lifetime);
}

#define FOR_EACH_NODE(node, set) \
    for (GTreeNode *node = g_tree_node_first((set)->tree); node; node = g_tree_node_next(node))

void block_set_free(BlockSet *set) {
    FOR_EACH_NODE (node, set)
        add_lifetime(set->recorder, g_tree_node_value(node), false, 0);
    g_tree_unref(set->tree);
}

HeapBlock *block_set_find(const BlockSet *set, uint64_t address, uint64_t size) {
    return g_tree_lookup(set->tree, &(HeapBlock){.address = address, .size = size});
}

void block_set_end(BlockSet *set, HeapBlock *block, uint64_t raw_ns) {
    add_lifetime(set->recorder, block, true, block->seen_ns ?: raw_ns);
    g_tree_remove(set->tree, block);
}

void block_set_add(BlockSet *set, HeapBlock *block) {
    for (HeapBlock *old; (old = block_set_find(set, block->address, block->size));)
        block_set_end(set, old, block->start_ns);
    g_tree_insert(set->tree, block, block);
}

static HeapBlock *block_part(const HeapBlock *block, uint64_t start, uint64_t end,
                             uint64_t raw_ns) {
    if (start >= end)
        return nullptr;
    HeapBlock *part = block_new(block, block->frames);
    part->address = start;
    part->size = end - start;
    part->start_ns = raw_ns;
    return part;
}

void block_set_cut(BlockSet *set, uint64_t address, uint64_t size, uint64_t raw_ns) {
    for (HeapBlock *old; (old = block_set_find(set, address, size));) {
        HeapBlock *parts[] = {block_part(old, old->address, address, raw_ns),
                              block_part(old, address + size, old->address + old->size, raw_ns)};
        block_set_end(set, old, raw_ns);
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
            if (parts[i])
                block_set_add(set, parts[i]);
    }
}

void block_set_inherit(BlockSet *set, const BlockSet *parent, uint64_t least_bytes,
                       uint64_t raw_ns) {
    FOR_EACH_NODE (node, parent) {
        const HeapBlock *block = g_tree_node_value(node);
        if (block->size >= least_bytes && block->start_ns <= raw_ns)
            block_set_add(set, block_new(block, block->frames));
    }
}
