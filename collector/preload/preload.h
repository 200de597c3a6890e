/* Puts the agent, libptu-agent.so, into a program that is about to be launched. */
#pragma once

#include "collector/agent/area.h"
#include "collector/launch.h"

/* Why the agent cannot enter the program, as the end of a sentence about it ("is statically
 * linked"); null if it can. `launch` is null for a process that is already running. */
const char *preload_obstacle(const Launch *launch);

/* Where the agent is: beside the executable, or in ../lib/ptu from there. */
char *preload_library_path(GError **error);

/* Adds the agent to `launch` and gives it an area of `size` zero bytes, which take memory only once
 * touched. The program can write all of it: trust nothing that is read there. */
void *preload_share(Launch *launch, AreaKind kind, size_t size, GError **error);
/* Accepts null. */
void preload_unshare(void *area);
