/* What to change in the program to end the contention for a cacheline. */
#pragma once

#include "analyzer/data/uses.h"

/* Sentences, the last with no final stop. `uses` are those of the judgement, and not empty. Free
 * it. */
char *sharing_advice(const Profile *profile, const Judgement *judgement, const GArray *uses);
