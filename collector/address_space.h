/* What is mapped where in one process. The kernel reports no unmapping: a mapping stands until
 * another replaces it. */
#pragma once

#include "collector/binary/binary.h"

typedef struct {
    uint64_t start, end, offset;
    const char *path; /* as in RawMap; lives as long as the recorder */
    bool executable, shared;
    uint64_t device, inode;
    uint64_t time_ns; /* when it was mapped, on the run's clock */
    /* Of executable mappings only: */
    Id module;
    Binary *binary;                /* null if there is no readable ELF image */
    uint64_t bias;                 /* a process's address less this is the module's address */
    const struct Detours *detours; /* set if this is where moved instructions of `module` run */
} Mapping;

typedef struct AddressSpace AddressSpace;

AddressSpace *address_space_new(void);
AddressSpace *address_space_copy(const AddressSpace *space);
void address_space_free(AddressSpace *space);

/* Adds a copy of `mapping`, and cuts away what it covers of others. */
void address_space_map(AddressSpace *space, const Mapping *mapping);
/* Changes whenever code is mapped or covered. */
uint64_t address_space_code_version(const AddressSpace *space);
/* null if nothing is known there. Valid until the next address_space_map(). */
const Mapping *address_space_find(AddressSpace *space, uint64_t address);
/* The executable mapping of the binary whose loaded image, data and .bss included, holds
 * `address`; or null. */
const Mapping *address_space_find_image(AddressSpace *space, uint64_t address);
