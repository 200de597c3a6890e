/* The bytes of the instruction with which a spin loop eases off. Searching for them rules out
 * nearly all code far more cheaply than decoding it. */
#pragma once

#include "common/isa/registers.h"

#define SPIN_HINT_BYTES "\xf3\x90"
