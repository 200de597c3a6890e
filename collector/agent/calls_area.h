/* The area for call counts. A starting process asks the collector twice about each module: how much
 * room its detours need, and then, once it has mapped that, what to write where. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
    CALLS_COUNTER_LIMIT = 1 << 19, /* functions, over all modules of a run */
    CALLS_CODE_LIMIT = 48 << 20,   /* bytes of detours for one module */
};

typedef struct {
    uint64_t code;    /* an address in the module's code */
    uint64_t room;    /* where the detours will lie; 0 to ask only for their size */
    uint64_t routine; /* that they are to call */
    bool program;     /* the module is the executable */
} CallsQuestion;

typedef struct {
    uint64_t address;
    uint8_t size, bytes[7];
} CallsPatch;

typedef struct {
    uint64_t code_size; /* 0 if nothing is to be counted */
    uint64_t patch_count;
    CallsPatch patches[CALLS_COUNTER_LIMIT];
    uint8_t code[CALLS_CODE_LIMIT];
} CallsAnswer;

typedef struct {
    int32_t collector_pid;
    bool libraries;        /* whether to ask about them too */
    _Atomic bool closed;   /* the recording has ended, and no more answers will come */
    uint32_t stripe_count; /* a power of two */

    _Atomic int32_t asker;            /* the one process that may use what follows, or 0 */
    _Atomic uint32_t asked, answered; /* serial numbers: equal once the answer is there */
    CallsQuestion question;
    CallsAnswer answer;

    _Atomic uint32_t failures; /* modules that should have been patched, and were not */
    uint64_t stripes_dealt;
    alignas(4096) uint64_t stripes[][CALLS_COUNTER_LIMIT];
} CallsArea;
