/* What is known of the accesses to each cacheline: its samples and its watchpoint hits. */
#pragma once

#include "analyzer/selection.h"
#include "common/experiment/cacheline.h"

typedef enum : uint8_t { TOUCH_SAMPLED, TOUCH_WATCHED, TOUCH_PRECISE } TouchSource;

typedef struct {
    uint64_t time_ns;
    union {
        uint64_t period_ns; /* of a timer's sample */
        uint64_t window_ns; /* of a hit */
    };
    uint64_t weight; /* in the ranking event; 0 for a hit or a sample of another */
    uint64_t address;
    Id thread, object;
    Id stack;    /* 0 for a hit */
    Id location; /* of the instruction */
    uint16_t cpu;
    uint8_t size, flags;
    TouchSource source;
    bool exact; /* as in WatchHit */
} Touch;

typedef struct {
    LinePlace place;
    GArray *touches;          /* in order of time */
    uint64_t weight;          /* their sum */
    uint64_t selected_weight; /* of those that the filters keep */
    uint64_t loop_weight;     /* of the other samples of the loops that keep writing the line */
    uint64_t queued_weight;   /* of those among them that are SAMPLE_QUEUED */
    uint64_t selected_queued_weight;
    bool selected; /* the filters keep one of its samples, or of its loops' */
} TouchedLine;

static inline bool sample_has_address(const Sample *sample) {
    return sample->flags & (SAMPLE_READ | SAMPLE_WRITE);
}

static inline uint64_t touch_bytes(const Touch *touch) {
    return line_bytes(touch->address, touch->size);
}

#define FOR_EACH_TOUCH(touch, line)                                 \
    for (const Touch *touch = (const Touch *)(line)->touches->data; \
         touch < (const Touch *)(line)->touches->data + (line)->touches->len; touch++)

/* As line_place(), but distinct between hosts. */
LinePlace sample_place(const Experiment *experiment, const Sample *sample);
/* A sample of the store, which has no time, stack or weight. */
Sample loop_store_access(const LoopStore *store);

/* An empty set of TouchedLine. */
GHashTable *touched_lines_new(void);
/* Adds the line, with no touches, if it is new. */
TouchedLine *touched_lines_get(GHashTable *lines, LinePlace place);
/* Adds every line that weighs `least_weight` within the kept times, and maybe others. */
void touched_lines_add_hot(GHashTable *lines, const Selection *selection, uint64_t least_weight);
/* Gives the lines the samples that the filters keep or, if `whole`, all their samples, hits and
 * loops within the kept times. */
void touched_lines_fill(GHashTable *lines, const Selection *selection, bool whole);

/* The program's own line that made the access. */
Id touch_site(const Profile *profile, const Touch *touch);
