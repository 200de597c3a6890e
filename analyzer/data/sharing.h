/* Which cachelines threads fight over, and whether they mean to. */
#pragma once

#include "analyzer/data/uses.h"

typedef struct {
    Verdict verdict; /* false or true */
    Evidence evidence;
    uint64_t address;
    char *object;          /* names every variable in play: `tally.hits, tally.misses` */
    char *advice;          /* the concrete fix, with no final stop */
    unsigned threads;      /* that contend */
    double percent;        /* of all CPU time within the kept times */
    double queued_percent; /* more, in other stores that may have waited behind its own */
    Id site;               /* the program's own line with the most samples on it */
    const TouchedLine *touched;
    GArray *uses; /* of the contenders */
} ContendedLine;

typedef struct {
    ContendedLine *lines; /* hottest first */
    size_t count;
    uint64_t whole_weight; /* that percentages are of */
    GPtrArray *notes;      /* sentences on what could not be measured or judged */
    GHashTable *touched;
} Sharing;

/* Judges the lines that the selected samples touched. It takes two sides to share a line, so each
 * is judged and weighed by all its accesses within the kept times. Never null. */
Sharing *sharing_new(const Selection *selection);
void sharing_free(Sharing *sharing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sharing, sharing_free)

/* Whether a line's queued time is enough, beside its own, for people to be told. */
static inline bool is_notably_queued(double percent, double queued_percent) {
    return queued_percent >= MAX(percent / 4, 0.5);
}

/* As reports spell and colour them. */
const char *verdict_name(Verdict verdict);
Ink verdict_ink(Verdict verdict);
const char *evidence_name(Evidence evidence);

/* The note for a run that has no data addresses, or null. */
const char *missing_addresses_note(const Selection *selection);
/* The note for a report that shows memory of this object, or null. */
const char *unnamed_memory_note(const Profile *profile, Id object);
