/* Whether a call comes back, which decides if the code after it is reached from it. */
#pragma once

#include "collector/binary/namer.h"

/* False only if the callee is known not to return. */
bool call_returns(Namer *namer, const Outline *call);
