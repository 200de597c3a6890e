/* Finds a frame pointer that was not recorded, as for a blocked thread, of which the kernel tells
 * only SP and PC. A prologue shows how far the frame pointer lies above the stack pointer. */
#pragma once

#include "collector/unwind/rules.h"

typedef struct FrameSizes FrameSizes;

FrameSizes *frame_sizes_new(void);
void frame_sizes_free(FrameSizes *sizes);

/* FP less SP in the body of the rule's function; false if that varies. Arguments pushed for a call
 * are not counted, so what is found with it must be checked. */
bool frame_sizes_find(FrameSizes *sizes, const Rule *rule, uint64_t *bytes);
