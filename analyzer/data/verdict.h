/* Whether the threads that contend for a cacheline want the same bytes of it. */
#pragma once

#include "analyzer/data/interleaving.h"

typedef enum { VERDICT_NONE, VERDICT_UNSURE, VERDICT_FALSE, VERDICT_TRUE } Verdict;

/* Masks have a bit for each byte of the line. */
typedef struct {
    Id thread;
    uint64_t touched, written;
    uint64_t contending; /* how many of its touches */
} Contender;

typedef struct {
    Verdict verdict;
    Interleaving interleaving;
    GArray *contenders;    /* in order of thread; their stray accesses are left out */
    uint64_t common_bytes; /* written by one and touched by another */
} Judgement;

Judgement judge_line(const Profile *profile, const TouchedLine *line);
void judgement_clear(Judgement *judgement);
/* null if the thread does not contend. */
const Contender *judgement_contender(const Judgement *judgement, Id thread);
/* Whether a touch is one of a contender's usual ones. */
bool judgement_involves(const Judgement *judgement, const Touch *touch);
