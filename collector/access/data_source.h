/* Decodes what a precise memory event says of its access. */
#pragma once

#include "common/experiment/sample_records.h"

typedef struct {
    uint8_t flags; /* SampleFlags: read, write, locked and HITM */
    MemoryLevel level;
    bool names_operation; /* if then there are no flags, it was no load or store */
} DataSource;

/* From a perf_mem_data_src, in its older form with level bits or its newer with a level number. */
DataSource data_source_decode(uint64_t bits);
