/* Tells what a heap block holds, by following its address from the call that allocated it into a
 * variable whose type DWARF gives. */
#pragma once

#include "collector/binary/variables.h"

/* Fills in a Pointee whose Location has been named. */
void pointee_name(Namer *namer, Variables *variables, Id pointee);
