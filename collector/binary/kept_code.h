/* Copies whole functions into the experiment, for the views of loops, blocks and source. */
#pragma once

#include "collector/binary/namer.h"

/* Adds the bytes, Lines and Jumps of `code` and of its cold parts, and a Code for all they call. */
void keep_code(Namer *namer, Id code);
