/* Keeps account of one thread's time, and adds it to the experiment as Slices and Waits at a rate
 * that does not depend on how often the thread switches. Times are on the run's clock. */
#pragma once

#include "collector/waits/wait_pool.h"

/* A length of time that grows while records of that length come too fast. */
typedef struct {
    uint64_t length_ns, shortest_ns;
    uint64_t from_ns; /* of the present window, and the records in it: */
    unsigned count;
} Pace;

/* What the ledgers of one recording share. Start from ledger_book(). */
typedef struct {
    Experiment *experiment;
    bool can_look;        /* sightings may come */
    uint64_t look_gap_ns; /* the usual time between two looks at a thread */
    unsigned open;        /* ledgers */
    unsigned runnable;    /* threads that are running or ready to */
    uint64_t brief_ns;    /* all time in waits so brief that rare looks would miss them */
    uint64_t sightings;   /* in such waits */
    uint64_t switches, running_ns, threads; /* so far */
    Pace slices;                            /* its length is that of a slice */
    Pace whole_waits; /* a wait that was seen gets a record of its own from its length on */
} LedgerBook;

LedgerBook ledger_book(Experiment *experiment);

/* A thread was found blocked, by a look that took from `from_ns` to `to_ns`. */
typedef struct {
    uint64_t from_ns, to_ns;
    uint64_t fair_ns; /* the random instant that it stands for; 0 if unknown */
    uint64_t turns;   /* as in SchedulerCounters, just before */
    Id stack;
    uint8_t cause; /* BLOCKED_UNSEEN if there is no sighting */
    bool certain;  /* `stack` was read in this very wait; else another look may do better */
} Sighting;

/* Totals since the thread began. */
typedef struct {
    uint64_t running_ns, ready_ns, turns, migrations;
} SchedulerCounters;

typedef enum {
    LEDGER_UNKNOWN, /* counts as blocked, unless the thread turns out to have been running */
    LEDGER_BLOCKED,
    LEDGER_RUNNING,
    LEDGER_READY,
} LedgerState;

enum { WAIT_CLASS_COUNT = 15, NO_CPU = -1 };

typedef struct {
    LedgerBook *book;
    LedgerState state;
    uint64_t since_ns;    /* when that state began */
    uint64_t unplaced_ns; /* from here on, the present wait is in no Wait yet */
    Slice slice;          /* the open one */
    int cpu;
    Sighting place;             /* of the present wait */
    Sighting pending;           /* until the records of its time are in */
    SchedulerCounters counters; /* as far as polls have accounted for them */
    Slice last_poll;            /* what it found */
    uint64_t sampled_ns;        /* since then */
    WaitPool *pools[WAIT_CLASS_COUNT];
} Ledger;

void ledger_open(Ledger *ledger, LedgerBook *book, Id thread, LedgerState state, uint64_t now_ns);
/* Adds all that was held back. The ledger may then be opened again. */
void ledger_close(Ledger *ledger, uint64_t now_ns);
/* Ends the present state, and goes on with LEDGER_UNKNOWN: between records and polls. */
void ledger_restart(Ledger *ledger, uint64_t now_ns);
/* Adds what has been held back for long, so that a file that is cut short has it. */
void ledger_flush(Ledger *ledger, uint64_t now_ns, uint64_t patience_ns);

/* With context-switch records: */
void ledger_switch_in(Ledger *ledger, uint64_t now_ns, unsigned cpu);
void ledger_switch_out(Ledger *ledger, uint64_t now_ns, unsigned cpu, bool preempted);
/* Any other proof that the thread runs, such as a sample. */
void ledger_see_running(Ledger *ledger, uint64_t now_ns, unsigned cpu);
/* The sighting counts only if the records show the thread blocked throughout it. */
void ledger_see_blocked(Ledger *ledger, const Sighting *sighting);
/* Whether a look could tell anything new, given that all records up to `now_ns` are in. */
bool ledger_wants_look(Ledger *ledger, uint64_t now_ns);

/* Without them, the ledger stays LEDGER_UNKNOWN and is brought up to date by polls. `sighting` is
 * where the thread is blocked just after the counters were read, or null; `runnable` is whether it
 * is known not to be. */
void ledger_poll(Ledger *ledger, uint64_t now_ns, SchedulerCounters counters,
                 const Sighting *sighting, bool runnable);

/* A sample between polls. */
void ledger_poll_sample(Ledger *ledger, uint64_t now_ns, uint64_t weight_ns, unsigned cpu);
/* A thread that has ended cannot be polled: it is taken to have gone on as at the last poll. */
void ledger_poll_end(Ledger *ledger, uint64_t now_ns);

static inline uint64_t ledger_accounted_ns(const Ledger *ledger) {
    return ledger->slice.start_ns + ledger->slice.length_ns;
}
