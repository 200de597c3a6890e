/* Records of when threads ran, and where they waited. */
#pragma once

#include "common/experiment/schema.h"

#define WAIT_RECORDS(X)
