/* A module whose calls are counted: its detours, and the records of its counts. */
#pragma once

#include "collector/address_space.h"
#include "collector/agent/calls_area.h"
#include "collector/unwind/detours.h"

typedef struct {
    Id module;
    Binary *binary;
    GArray *entries; /* of Entry */
    Id *records;     /* the CallCount of each entry, or 0 */
    uint32_t first_counter;
    uint64_t code_size; /* of its detours; 0 if there are none */
    Detours detours;
} CountedModule;

/* Takes `entries`, which get the counters from `first_counter` on. */
CountedModule *counted_module_new(const Mapping *mapping, GArray *entries, uint32_t first_counter);
void counted_module_free(CountedModule *module);

/* Makes the detours and patches for a process that has the module at `bias`. */
void counted_module_encode(CountedModule *module, uint64_t bias, const CallsQuestion *question,
                           CallsAnswer *answer);
/* Brings the CallCounts up to date. Functions that were never called get one only `with_zeros`. */
void counted_module_record(CountedModule *module, Experiment *experiment, const CallsArea *area,
                           unsigned stripe_count, bool with_zeros);
