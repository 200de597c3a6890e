#include "common/experiment/experiment.h"

static const Field loop_statement_fields[] = {
    STRING(LoopStatement, file),       NEARBY(LoopStatement, line),
    NEARBY(LoopStatement, first_line), NEARBY(LoopStatement, last_line),
    CHOICE(LoopStatement, shared, 2),
};
DEFINE_SCHEMA(LoopStatement, "LOOP", loop_statement_fields, .key_fields = 2);

static const Field access_step_fields[] = {
    OWNER(AccessStep, module, Module),
    NEARBY(AccessStep, address),
    SIGNED(AccessStep, bytes),
    NUMBER(AccessStep, samples),
};
DEFINE_SCHEMA(AccessStep, "STEP", access_step_fields);
