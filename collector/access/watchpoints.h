/* Hardware watchpoints on one thread. They are never inherited, so they cost thread creation
 * nothing, and each stops by itself after a set number of hits. They raise no signal. */
#pragma once

#include "collector/source/raw.h"

enum { WATCHPOINT_COUNT = 4, WATCHPOINT_BYTES = 8 };

/* 1, 2, 4 or 8 bytes, aligned on their size. */
typedef struct {
    uint64_t address;
    uint8_t size;
} WatchedRange;

typedef struct {
    WatchedRange ranges[WATCHPOINT_COUNT];
    unsigned count;
    bool writes_only;
} Aim;

typedef struct Watchpoints Watchpoints;

/* Tries a watchpoint on this thread, since some hypervisors accept them and never fire them. Gives
 * the time that a hit takes, or 0 if they do not work. */
uint64_t watchpoints_self_test(void);

/* They watch nothing until they are started. null if the thread has gone, or if its debug registers
 * or the locked memory are taken. */
Watchpoints *watchpoints_new(pid_t tid, const Aim *aim, unsigned hit_limit);
void watchpoints_free(Watchpoints *watchpoints);

void watchpoints_start(Watchpoints *watchpoints);
void watchpoints_stop(Watchpoints *watchpoints);

/* Takes the oldest hit, unless it came after `until_ns`. Its `data_address` is that of a range. */
bool watchpoints_next_hit(Watchpoints *watchpoints, uint64_t until_ns, RawRecord *hit);
