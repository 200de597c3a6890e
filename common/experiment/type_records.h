/* Records that name data: variables and their types. */
#pragma once

#include "common/experiment/schema.h"

#define TYPE_RECORDS(X)
