/* How the fields of a record are described, so that one writer, one reader and one merge serve
 * every kind of record.
 *
 * Fields are integers of 1, 2, 4 or 8 bytes. Their order is part of the file format: add new ones
 * at the end. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A record's place among the records of its kind. Ids start at 1; 0 means none. */
typedef uint32_t Id;

typedef enum {
    FIELD_NUMBER, /* unsigned */
    FIELD_SIGNED,
    FIELD_NEARBY, /* unsigned, and close to the previous record's: stored as a difference */
    FIELD_TIME,   /* nanoseconds since the run began; a merge shifts it onto the common clock */
    FIELD_LINK,   /* the Id of a record of an earlier kind, or of an earlier record of this kind */
} FieldType;

typedef struct {
    const char *name;
    FieldType type;
    uint16_t offset, size;
    uint16_t target; /* of a link: a RecordKind */
    bool required;   /* of a link: a reader refuses 0 */
    uint64_t limit;  /* of an enumeration or a time: a reader refuses values from here on */
} Field;

/* Nine years, so that the sum of a few times still fits in 64 bits. */
constexpr uint64_t TIME_LIMIT_NS = UINT64_C(1) << 58;

typedef struct {
    char tag[5]; /* names the kind's chunks in a file */
    size_t record_size;
    const Field *fields;
    unsigned field_count;
    /* Records that agree in their first `key_fields` fields are one record: adding a second
     * returns the first, in a merge too. With 0, every record is distinct. */
    unsigned key_fields;
    /* Nothing links to these records, so a writer forgets them once they are in the file. */
    bool streamed;
} Schema;

#define FIELD(Type, member, ...)        \
    {.name = #member,                   \
     .offset = offsetof(Type, member),  \
     .size = sizeof((Type *)0)->member, \
     __VA_ARGS__}
#define NUMBER(Type, member) FIELD(Type, member, .type = FIELD_NUMBER)
#define SIGNED(Type, member) FIELD(Type, member, .type = FIELD_SIGNED)
#define NEARBY(Type, member) FIELD(Type, member, .type = FIELD_NEARBY)
#define TIME(Type, member) FIELD(Type, member, .type = FIELD_TIME, .limit = TIME_LIMIT_NS)
#define DURATION(Type, member) FIELD(Type, member, .type = FIELD_NUMBER, .limit = TIME_LIMIT_NS)
#define CHOICE(Type, member, count) FIELD(Type, member, .type = FIELD_NUMBER, .limit = (count))
#define LINK(Type, member, Target) FIELD(Type, member, .type = FIELD_LINK, .target = KIND_##Target)
#define OWNER(Type, member, Target) \
    FIELD(Type, member, .type = FIELD_LINK, .target = KIND_##Target, .required = true)
#define STRING(Type, member) LINK(Type, member, String)

#define DEFINE_SCHEMA(Type, tag_, field_array, ...)                            \
    const Schema schema_of_##Type = {.tag = tag_,                              \
                                     .record_size = sizeof(Type),              \
                                     .fields = (field_array),                  \
                                     .field_count = G_N_ELEMENTS(field_array), \
                                     __VA_ARGS__}

/* A signed field comes back sign-extended. */
static inline uint64_t field_get(const Field *field, const void *record) {
    const void *at = (const char *)record + field->offset;
    uint64_t value = field->size == 4   ? *(const uint32_t *)at
                     : field->size == 8 ? *(const uint64_t *)at
                     : field->size == 2 ? *(const uint16_t *)at
                                        : *(const uint8_t *)at;
    uint64_t sign = field->type == FIELD_SIGNED ? UINT64_C(1) << (8 * field->size - 1) : 0;
    return (value ^ sign) - sign;
}

static inline void field_set(const Field *field, void *record, uint64_t value) {
    void *at = (char *)record + field->offset;
    if (field->size == 4)
        *(uint32_t *)at = value;
    else if (field->size == 8)
        *(uint64_t *)at = value;
    else if (field->size == 2)
        *(uint16_t *)at = value;
    else
        *(uint8_t *)at = value;
}
