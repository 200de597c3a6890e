#include "ui/export/protobuf.h"

enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };

void protobuf_varint(GString *message, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        g_string_append_c(message, (char)(number | 0x80));
    g_string_append_c(message, (char)number);
}

void protobuf_number(GString *message, unsigned field, uint64_t number) {
    if (!number)
        return;
    protobuf_varint(message, field << 3 | WIRE_VARINT);
    protobuf_varint(message, number);
}

void protobuf_bytes(GString *message, unsigned field, const char *bytes, size_t size) {
    protobuf_varint(message, field << 3 | WIRE_BYTES);
    protobuf_varint(message, size);
    g_string_append_len(message, bytes, size);
}

void protobuf_nest(GString *message, unsigned field, GString *inner) {
    protobuf_bytes(message, field, inner->str, inner->len);
    g_string_truncate(inner, 0);
}
