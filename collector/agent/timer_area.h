/* What the agent's CPU timers and the collector's timer source share. */
#pragma once

#include "collector/agent/mailbox.h"
#include "common/isa/registers.h"

typedef struct {
    uint64_t period_ns;
    atomic_bool paused;
    _Atomic uint64_t lost_samples;
    _Atomic uint64_t untimed_threads; /* for which the kernel refused a timer */
    _Atomic uint64_t cpu_ns;          /* of all threads while not paused, sampled or not */
    Mailbox mailbox;
} TimerArea;

typedef enum {
    TIMER_EXEC, /* TaskMessage */
    TIMER_FORK, /* TaskMessage: the first of a new thread or process */
    TIMER_NAME, /* TaskMessage */
    TIMER_THREAD_END,
    TIMER_PROCESS_END,
    TIMER_SAMPLE,     /* SampleMessage */
    TIMER_MAPS,       /* TextMessage: whole lines of /proc/self/maps; all parts have one time */
    TIMER_UNFOLLOWED, /* TextMessage: the path of a program that the agent cannot enter */
} TimerMessageKind;

enum {
    THREAD_NAME_BYTES = 16,
    SHORT_MESSAGE_BYTES = 8 << 10,
    LONG_MESSAGE_BYTES = 256 << 10,
};

typedef struct {
    Message header;
    int32_t parent_pid, parent_tid;
    uint64_t cpu_ns; /* that the thread has used so far */
    char name[THREAD_NAME_BYTES];
} TaskMessage;

typedef struct {
    Message header;
    uint64_t weight_ns;
    uint64_t cpu;
    Registers registers;
    uint8_t stack[];
} SampleMessage;

typedef struct {
    Message header;
    char text[];
} TextMessage;
