/* Tells one allocation from the next at the same address. */
#pragma once

#include "analyzer/data/touches.h"

/* Whether the memory was freed and allocated again between two touches. Without the agent it never
 * seems so. */
bool memory_was_reused(const Profile *profile, const Touch *a, const Touch *b);
