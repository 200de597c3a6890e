/* Records of what sampled registers showed about loops. */
#pragma once

#include "common/experiment/schema.h"

#define LOOP_RECORDS(X)
