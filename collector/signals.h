/* The collector's signals. It stands where the program would, so a signal that was sent to it alone
 * is passed on, and one that reached the program too is not. */
#pragma once

#include <glib.h>
#include <signal.h>

/* What `ptu pause` and `ptu resume` send. */
#define SIGNAL_PAUSE (SIGRTMIN + 8)
#define SIGNAL_RESUME (SIGRTMIN + 9)

typedef enum {
    REQUEST_NONE, /* no signal is waiting */
    REQUEST_REAP, /* a child may have ended */
    REQUEST_STOP, /* there is no program to pass it to, or the collector is out of CPU time */
    REQUEST_PAUSE,
    REQUEST_RESUME,
} Request;

typedef struct {
    int fd; /* readable when a signal waits */
    pid_t program;
    pid_t witness;
    int witness_fd;
} Signals;

/* Blocks the signals and takes them through `fd`. `program` is 0 for an attach. */
bool signals_begin(Signals *signals, pid_t program, GError **error);
Request signals_next(Signals *signals);
void signals_forget_program(Signals *signals);
/* Leaves them blocked. Accepts an all-zero Signals. */
void signals_end(Signals *signals);
