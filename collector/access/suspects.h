/* The cachelines that are hot enough to be worth watching, and what to watch on each next.
 *
 * Until a second thread is seen on a line it is explored: only other threads are watched, which
 * costs nothing unless they do touch it. Then its users are watched together, to see whether their
 * accesses interleave. Either way its windows soon grow rare. The table has a fixed size. */
#pragma once

#include "collector/access/pace.h"
#include "collector/access/watchpoints.h"
#include "common/experiment/cacheline.h"

enum { MAX_LINE_USERS = 8 };

typedef struct {
    Id thread;
    uint64_t address;          /* of the line in the thread's process */
    uint64_t touched, written; /* a bit for each byte */
    uint64_t seen_ns;
    /* If its last window found it on the line all the time: for how long to believe that. */
    uint64_t steady_until_ns;
    SeenStore steady_store;
} LineUser;

typedef struct {
    LinePlace place;
    uint32_t heat; /* recent samples */
    uint64_t sampled_ns, due_ns;
    unsigned round;       /* windows so far */
    unsigned stale_round; /* windows since it gained a user or its first writer */
    LineUser users[MAX_LINE_USERS];
    unsigned user_count;
    bool was_fast; /* for any thread, in any window */
    bool written;
    /* For each word, how often it is halved to tell its narrow accesses apart. */
    uint8_t splits[CACHELINE_BYTES / WATCHPOINT_BYTES];
} Suspect;

typedef struct {
    Id thread;
    uint64_t address;
    unsigned size;
    bool writes;
    uint64_t time_ns;
} SeenAccess;

typedef struct Suspects Suspects;

Suspects *suspects_new(void);
void suspects_free(Suspects *suspects);

/* Counts a sample; `access` is null if it has no address. */
void suspects_add_sample(Suspects *suspects, LinePlace place, const SeenAccess *access);
/* A sample, which is counted already, was in a loop that may make this store. */
void suspects_add_hint(Suspects *suspects, LinePlace place, const SeenAccess *access);
/* null if the line is not in the table. */
Suspect *suspects_find(Suspects *suspects, LinePlace place);
/* The line that most needs a window now, or null. It keeps its place in the table until the next
 * call. */
Suspect *suspects_choose(Suspects *suspects, uint64_t now_ns);

void suspect_add_access(Suspect *suspect, const SeenAccess *access);
/* Some `size` bytes of the word at `address` were touched, and it is not known which. */
void suspect_narrow(Suspect *suspect, uint64_t address, unsigned size);
/* A window on `thread`, which began at `time_ns`, has ended. */
void suspect_set_pace(Suspect *suspect, Id thread, const Pace *pace, uint64_t time_ns);
/* A store that `thread` makes all the time, if the line is shared. */
SeenStore suspect_steady_store(const Suspect *suspect, Id thread, uint64_t time_ns);
/* Whether another thread than `thread` touches the line all the time, and ran since `since_ns`. */
bool suspect_has_steady_rival(const Suspect *suspect, Id thread, uint64_t since_ns);
/* null if the thread is not known to use the line. */
const LineUser *suspect_user(const Suspect *suspect, Id thread);

static inline bool suspect_is_shared(const Suspect *suspect) {
    return suspect->written && suspect->user_count > 1;
}

/* What to watch in the next window on `thread`, in whose process the line lies at `address`. */
Aim suspect_aim(const Suspect *suspect, Id thread, uint64_t address);
/* A window begins. It takes `sweep` of them to watch each thread that might use the line once. */
void suspect_begin_round(Suspect *suspect, unsigned sweep, uint64_t now_ns);
