/* Records of exact call counts. */
#pragma once

#include "common/experiment/schema.h"

#define CALL_RECORDS(X)
