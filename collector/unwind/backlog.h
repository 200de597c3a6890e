/* One thread's samples whose outer frames lay beyond the copy of the stack. They are held back
 * while evidence of those frames gathers, from the thread's other samples and from its live
 * memory, and then added to the experiment: completed if the evidence is clear, else truncated. */
#pragma once

#include "collector/tasks.h"
#include "collector/unwind/call_sites.h"
#include "collector/unwind/path.h"

/* What all of an unwinder's backlogs share. */
typedef struct {
    Experiment *experiment;
    Rules *rules;
    Walker *walker;
    CallSites *call_sites;
    GRand *random;
    size_t held_bytes;
} BacklogTools;

/* A sample but for its outer frames. */
typedef struct {
    Sample sample;
    uint64_t time_ns; /* on the clock of raw records */
    Walk walk;
    Position position; /* where the walk ended */
    /* Locations, outermost first, that take the place of the walk's innermost frame. */
    const Id *leaves;
    size_t leaf_count;
} OpenSample;

/* The Stack of `open`, given the one above its outermost frame. */
Id open_sample_stack(const OpenSample *open, Experiment *experiment, Path *path, Id callers);

typedef struct Backlog Backlog;

/* Borrows both. */
Backlog *backlog_new(BacklogTools *tools, const LiveThread *thread);
/* What is still held is lost. */
void backlog_free(Backlog *backlog);

/* Takes a copy of a sample whose walk was cut short in `copy`. */
void backlog_hold(Backlog *backlog, const OpenSample *open, Memory *copy);
/* Tells of any other sample of the thread. */
void backlog_witness(Backlog *backlog, Walk walk, uint64_t time_ns);
/* Reads live memory, if that is due and can help. Gives the time for the next call. */
uint64_t backlog_look(Backlog *backlog, uint64_t now_ns);
/* Adds the samples from before `time_ns` to the experiment. */
void backlog_settle(Backlog *backlog, uint64_t time_ns);
/* Drops old evidence. False if nothing has been held for so long that the backlog can go. */
bool backlog_expire(Backlog *backlog, uint64_t now_ns);
