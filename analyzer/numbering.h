/* Gives each distinct pair of numbers a small number of its own, from 0 up. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* A key for a table that hashes with pair_hash(): GLib's own hash would see only `second`. */
static inline void *pair_key(uint32_t first, uint32_t second) {
    return (void *)((uintptr_t)first << 32 | second);
}
guint pair_hash(const void *pair);

typedef GHashTable Numbering;

Numbering *numbering_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Numbering, g_hash_table_unref)

/* A new pair gets the count of those before it. */
uint32_t numbering_of(Numbering *numbering, uint32_t first, uint32_t second);
