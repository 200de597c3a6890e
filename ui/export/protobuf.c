#include "ui/export/protobuf.h"

enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };

void protobuf_number(GString *message, unsigned field, uint64_t number) {
    if (!number)
        return;
    varint_append(message, field << 3 | WIRE_VARINT);
    varint_append(message, number);
}

void protobuf_bytes(GString *message, unsigned field, const char *bytes, size_t size) {
    varint_append(message, field << 3 | WIRE_BYTES);
    varint_append(message, size);
    g_string_append_len(message, bytes, size);
}

void protobuf_nest(GString *message, unsigned field, GString *inner) {
    protobuf_bytes(message, field, inner->str, inner->len);
    g_string_truncate(inner, 0);
}
