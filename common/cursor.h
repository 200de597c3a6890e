/* The one bounds-checked reader of binary input. A read past the end gives zeros and sets
 * `failed`, which stays set, so a parser checks once after a group of reads. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *at, *end;
    bool failed;
} Cursor;

static inline Cursor cursor_over(const void *bytes, size_t size) {
    return (Cursor){bytes, size ? (const uint8_t *)bytes + size : bytes, false};
}

static inline size_t cursor_left(const Cursor *cursor) {
    return cursor->end - cursor->at;
}

/* The next `size` bytes, or null if there are fewer. */
static inline const uint8_t *cursor_take(Cursor *cursor, uint64_t size) {
    if (size > cursor_left(cursor)) {
        cursor->at = cursor->end;
        cursor->failed = true;
        return nullptr;
    }
    const uint8_t *bytes = cursor->at;
    if (size)
        cursor->at += size;
    return bytes;
}

/* A cursor over the next `size` bytes. */
static inline Cursor cursor_split(Cursor *cursor, uint64_t size) {
    const uint8_t *bytes = cursor_take(cursor, size);
    return bytes ? cursor_over(bytes, size) : (Cursor){.failed = size > 0};
}

/* An unsigned little-endian number of up to 8 bytes. */
static inline uint64_t cursor_number(Cursor *cursor, size_t size) {
    uint64_t value = 0;
    const uint8_t *bytes = cursor_take(cursor, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static inline uint32_t cursor_u32(Cursor *cursor) {
    return cursor_number(cursor, 4);
}

static inline uint64_t cursor_u64(Cursor *cursor) {
    return cursor_number(cursor, 8);
}

/* An unsigned LEB128 number. */
static inline uint64_t cursor_varint(Cursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    return 0;
}

/* A NUL-terminated string; "" if there is no terminator. */
static inline const char *cursor_string(Cursor *cursor) {
    const uint8_t *nul = cursor_left(cursor) ? memchr(cursor->at, 0, cursor_left(cursor)) : nullptr;
    const uint8_t *text = cursor_take(cursor, nul ? (uint64_t)(nul - cursor->at) + 1 : UINT64_MAX);
    return text ? (const char *)text : "";
}
