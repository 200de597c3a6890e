#include "analyzer/numbering.h"

G_STATIC_ASSERT(sizeof(void *) == sizeof(uint64_t));

static guint hash_pair(const void *pair) {
    return (uintptr_t)pair * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

Numbering *numbering_new(void) {
    return g_hash_table_new(hash_pair, NULL);
}

uint32_t numbering_of(Numbering *numbering, uint32_t first, uint32_t second) {
    void *pair = (void *)((uintptr_t)first << 32 | second), *number;
    if (!g_hash_table_lookup_extended(numbering, pair, NULL, &number)) {
        number = GUINT_TO_POINTER(g_hash_table_size(numbering));
        g_hash_table_insert(numbering, pair, number);
    }
    return GPOINTER_TO_UINT(number);
}
