#include "analyzer/numbering.h"

#include "common/arithmetic.h"

G_STATIC_ASSERT(sizeof(void *) == sizeof(uint64_t));

guint pair_hash(const void *pair) {
    return hash_number((uintptr_t)pair);
}

Numbering *numbering_new(void) {
    return g_hash_table_new(pair_hash, nullptr);
}

uint32_t numbering_of(Numbering *numbering, uint32_t first, uint32_t second) {
    void *pair = pair_key(first, second), *number;
    if (!g_hash_table_lookup_extended(numbering, pair, nullptr, &number)) {
        number = GUINT_TO_POINTER(g_hash_table_size(numbering));
        g_hash_table_insert(numbering, pair, number);
    }
    return GPOINTER_TO_UINT(number);
}
