/* Decides which function entries of a module can be patched to count calls, and why others cannot.
 */
#pragma once

#include "collector/binary/binary.h"

typedef struct {
    uint64_t address;
    uint64_t end;       /* of the function, or the next entry if that comes first */
    uint8_t kept_size;  /* bytes before the patch: the mark that indirect calls must land on */
    uint8_t moved_size; /* bytes after those that run in the detour instead */
    CallObstacle obstacle;
    bool part; /* of another function, which jumps or calls here: not counted */
} Entry;

/* Why no function of the module can be patched, as the end of a sentence; or null. */
const char *plan_obstacle(Binary *binary);
/* An array of Entry in order of address, with every function and no part. */
GArray *plan_entries(Binary *binary);
