/* A source of raw records about a running program. */
#pragma once

#include "collector/launch.h"
#include "collector/recorder.h"

typedef struct Source Source;

/* A source sets the Run's `source` and `measured`, and adds its Events, the ranking one first. */
struct Source {
    /* Begins to follow `pid`: a child that has not yet called exec, or with `-p` a running
     * process, whose present threads and mappings the caller then reads from /proc. */
    bool (*start)(Source *source, pid_t pid, GError **error);
    /* Hands the recorder every record up to `until_ns`. */
    void (*drain)(Source *source, uint64_t until_ns);
    /* Pauses or resumes sampling; threads and mappings are followed throughout. May precede start.
     */
    void (*set_paused)(Source *source, bool paused);
    /* Brings the Run's `cpu_ns` and the Events' `running_ppm` up to date. */
    void (*account)(Source *source);
    void (*free)(Source *source);
    int wake_fd;      /* readable when a drain is due before the next tick; -1 if there is none */
    uint64_t wake_ns; /* when one is due whatever `wake_fd` says; 0 if the next tick will do */
    /* Stops or resumes the records of context switches; null if there are none. */
    void (*set_switches)(Source *source, bool wanted);
};

#define SOURCE_ERROR (g_quark_from_static_string("ptu-source"))
enum { SOURCE_ERROR_NO_MEMORY = 1 }; /* from `start`: not even the smallest rings could be locked */

/* Whether this process may use perf_event at all: 0, or the errno of the refusal. */
int perf_source_refusal(void);

Source *perf_source_new(Recorder *recorder, GError **error);
/* Samples with CPU timers inside the program, and so adds the agent to `launch`. */
Source *timer_source_new(Recorder *recorder, Launch *launch, GError **error);
