/* Remembers an Id for as long as no other has been seen. It starts as 0. */
#pragma once

#include "common/experiment/schema.h"

constexpr uint32_t SEVERAL = UINT32_MAX;

static inline void sole_note(Id *sole, Id id) {
    if (id)
        *sole = *sole && *sole != id ? SEVERAL : id;
}

/* 0 if none or several were seen. */
static inline Id sole_id(Id sole) {
    return sole == SEVERAL ? 0 : sole;
}
