/* The little of Protocol Buffers' wire format that a pprof profile needs. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "common/varint.h"

/* Fields. A number that is 0 takes no room. */
void protobuf_number(GString *message, unsigned field, uint64_t number);
void protobuf_bytes(GString *message, unsigned field, const char *bytes, size_t size);
/* Moves a nested message or packed numbers into a field, and leaves `inner` empty. */
void protobuf_nest(GString *message, unsigned field, GString *inner);
