/* What one thread's stack has been seen to hold, and when: for each frame, by its function and its
 * place on the stack, the callers that were above it. From that it judges who the callers were at
 * an instant when they could not be seen. */
#pragma once

#include "collector/unwind/path.h"

typedef struct Sightings Sightings;

Sightings *sightings_new(void);
void sightings_free(Sightings *sightings);

/* Notes `frames`, all but the innermost of which `path` has just interned. Sightings come roughly
 * in order of time. */
void sightings_add(Sightings *sightings, const Path *path, const Frame *frames, size_t count,
                   uint64_t time_ns);
/* Drops what was last seen before `time_ns`. */
void sightings_expire(Sightings *sightings, uint64_t time_ns);

typedef struct {
    unsigned streak;  /* of sightings, up to the last, that showed the same callers */
    bool varied;      /* others were seen before those */
    bool alternating; /* two chains of callers keep taking brief turns */
    uint64_t last_ns;
} Familiarity;

Familiarity sightings_familiarity(const Sightings *sightings, const Frame *frame);

typedef enum {
    CALLERS_KNOWN,
    CALLERS_LIKELY,   /* they were always the same, but were seen only before that time, or after */
    CALLERS_UNSEEN,   /* the frame was not seen near that time */
    CALLERS_IN_DOUBT, /* it was, but that does not settle who had called it */
} Judgement;

/* Sets `callers` to the Stack above `frame` at `time_ns`, if that is known or likely. `deep` says
 * that many frames lay below it, which makes it long-lived: a single sighting then counts for much.
 */
Judgement sightings_judge(const Sightings *sightings, const Frame *frame, bool deep,
                          uint64_t time_ns, Id *callers);
