/* Learns, from all stacks together, what the frames of an OpenMP runtime do: which call a region's
 * body, and which region each of the program's calls opens. */
#pragma once

#include "analyzer/threads/code_clues.h"
#include "analyzer/threads/omp_constructs.h"

typedef enum : uint8_t {
    FRAME_PROGRAM,
    FRAME_RUNTIME,
    FRAME_SYSTEM, /* the C library or the kernel, which work for either */
} FrameOwner;

/* What the runtime does from one Location of its own. */
typedef enum {
    CALLS_ITSELF,
    CALLS_PROGRAM, /* a task, as a rule */
    CALLS_BODY,
} Callback;

/* These are about Locations that were there before any was added. */
typedef struct {
    Id function;
    FrameOwner owner;
    uint8_t construct; /* that its name tells */
    uint8_t callback;
    bool waits; /* it is a function that does nothing else */
} OmpFrame;

/* A call of the program's into the runtime. */
typedef struct {
    Construct construct;
    Id tail_location; /* the frame of a callee that went on into the runtime and left none */
    Id region;        /* the body's Function, if it opens one */
} OmpCall;

typedef struct OmpFrames OmpFrames;

/* null if no stack has a frame of a runtime. Borrows `experiment`, and adds to it. */
OmpFrames *omp_frames_new(Experiment *experiment);
void omp_frames_free(OmpFrames *frames);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OmpFrames, omp_frames_free)

const OmpFrame *omp_frame(const OmpFrames *frames, Id location);
const OmpCall *omp_call(OmpFrames *frames, Id location);
/* Whether the runtime's own threads begin with the frame that this Stack ends in. */
bool omp_starts_worker(const OmpFrames *frames, Id stack);
/* Whether a Function that was called as a region's body is one, and not what one ended in. */
bool omp_is_body(const OmpFrames *frames, Id function);
