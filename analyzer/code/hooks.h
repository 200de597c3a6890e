/* What the analysis of machine code adds to `hotspots` and `tree`. */
#pragma once

#include "analyzer/costs.h"

/* All of `hotspots --by block`. */
Table *blocks_table(const Selection *selection);

/* The `hints` of each function, by Id, or null for none. Free each, and the array. */
char **function_hints(const Selection *selection);

/* The innermost loop that is written in this frame's function and holds its location, or NO_KEY. */
uint32_t loop_of_frame(const Profile *profile, const Frame *frame);
/* The loop around it in the same function, or NO_KEY. */
uint32_t loop_outer(const Profile *profile, uint32_t loop);
Target loop_target(const Profile *profile, uint32_t loop);
/* "loop at sp.c:212", or by address where there are no lines. Free it. */
char *loop_label(const Profile *profile, uint32_t loop);
