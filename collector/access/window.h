/* A short time for which a few threads are watched on one suspect cacheline. */
#pragma once

#include "collector/access/suspects.h"
#include "collector/recorder.h"

enum { MAX_WATCHED_THREADS = 4 };

typedef struct {
    LiveThread *thread;
    uint64_t address; /* of the line in its process */
} WatchTarget;

typedef struct Window Window;

/* Starts watching; null if none of the threads can be. A hit takes `hit_ns`. */
Window *window_open(Recorder *recorder, Suspect *suspect, const WatchTarget *targets,
                    unsigned count, uint64_t hit_ns);
/* Records the hits so far, and tells whether a sample of `thread` at this time only measures their
 * traps. */
bool window_disturbs(Window *window, const LiveThread *thread, uint64_t time_ns);
bool window_watches(const Window *window, const LiveThread *thread);
/* Records the rest and frees the window. Gives the most time that it took from any one thread. */
uint64_t window_close(Window *window);
/* Records nothing more. */
void window_free(Window *window);
