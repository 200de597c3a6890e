/* Finds the Object that holds a data address: a heap block, a variable, a stack or a mapping. */
#pragma once

#include "collector/recorder.h"

typedef struct Objects Objects;

Objects *objects_new(Recorder *recorder);
void objects_free(Objects *objects);

/* Learns where the stack of `thread` lies. */
void objects_see_stack(Objects *objects, const LiveThread *thread, uint64_t stack_pointer);
/* The thread is about to be freed, or has called exec. */
void objects_forget(Objects *objects, const LiveThread *thread);

/* What held `address` at `raw_ns`, a time near that of the record in hand. Added if new; 0 if
 * nothing is known to be mapped there. */
Id objects_find(Objects *objects, const LiveThread *thread, uint64_t address, uint64_t raw_ns);

/* What Object.inode holds for a mapping. A System V segment's inode is its id, which may be 0. */
static inline uint64_t shared_inode(const Mapping *mapping) {
    if (!mapping->shared)
        return 0;
    return !mapping->inode && g_str_has_prefix(mapping->path, "/SYSV") ? UINT64_MAX
                                                                       : mapping->inode;
}

/* Says where in shared memory an object lies, if its mapping is shared. */
static inline void object_set_shared(Object *object, const Mapping *mapping) {
    if (!mapping->shared)
        return;
    object->device = mapping->device;
    object->inode = shared_inode(mapping);
    object->offset = mapping->offset + object->address - mapping->start;
}
