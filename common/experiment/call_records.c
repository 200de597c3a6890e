#include "common/experiment/experiment.h"

static const Field call_count_fields[] = {
    OWNER(CallCount, run, Run),
    OWNER(CallCount, location, Location),
    NUMBER(CallCount, calls),
    CHOICE(CallCount, obstacle, OBSTACLE_COUNT),
};
DEFINE_SCHEMA(CallCount, "CALL", call_count_fields, .key_fields = 2);
