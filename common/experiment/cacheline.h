/* Which cacheline an address lies in, in terms that hold across processes, and which of its bytes.
 */
#pragma once

#include "common/arithmetic.h"
#include "common/experiment/data_records.h"
#include "common/isa/registers.h"

/* Equal for two addresses if they are the same line of memory on one host. */
typedef struct {
    uint64_t device, inode; /* of shared memory; of private memory, the process and 0 */
    uint64_t offset;
} LinePlace;

static inline uint64_t cacheline_of(uint64_t address) {
    return address - address % CACHELINE_BYTES;
}

static inline LinePlace line_place(const Object *object, Id process, uint64_t address) {
    if (!object->inode)
        return (LinePlace){process, 0, cacheline_of(address)};
    return (LinePlace){object->device, object->inode,
                       cacheline_of(object->offset + address - object->address)};
}

static inline bool line_place_equal(LinePlace a, LinePlace b) {
    return a.offset == b.offset && a.inode == b.inode && a.device == b.device;
}

static inline uint32_t line_place_hash(LinePlace place) {
    return hash_number(place.offset / CACHELINE_BYTES + hash_mix(place.device + place.inode));
}

/* A bit for each byte of its first line that an access touches; one if its size is unknown. */
static inline uint64_t line_bytes(uint64_t address, unsigned size) {
    uint64_t bits = size >= CACHELINE_BYTES ? UINT64_MAX : (UINT64_C(1) << size) - 1;
    return (bits | 1) << address % CACHELINE_BYTES;
}
