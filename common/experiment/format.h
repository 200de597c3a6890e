/* The constants of the file format, shared by its writer and its reader. */
#pragma once

#include <stdint.h>
#include <zlib.h>

#define FORMAT_MAGIC "\x89PTU\r\n\x1a\n"
/* Ends each flush. A reader takes only what a commit follows, so a flush is all or nothing. */
#define COMMIT_TAG "SYNC"

enum {
    FORMAT_VERSION = 1,
    MAGIC_BYTES = 8,
    CHUNK_RECORD_LIMIT = 1 << 14,
    CHUNK_BYTE_LIMIT = 1 << 30, /* before compression */
};

typedef struct {
    char tag[4];
    uint32_t size; /* of the zstd frame that follows */
    uint32_t payload_checksum;
    uint32_t header_checksum; /* of the fields above */
} ChunkHeader;

typedef enum { CHUNK_APPENDS, CHUNK_AMENDS } ChunkMode;
typedef enum { COLUMN_VALUES, COLUMN_DIFFERENCES } ColumnEncoding;

static inline uint32_t checksum(const void *bytes, size_t size) {
    return crc32_z(0, bytes, size);
}

static inline uint32_t chunk_header_checksum(const ChunkHeader *header) {
    return checksum(header, sizeof *header - sizeof header->header_checksum);
}
