/* Gives each distinct pair of numbers a small number of its own, from 0 up. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef GHashTable Numbering;

Numbering *numbering_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Numbering, g_hash_table_unref)

/* A new pair gets the count of those before it. */
uint32_t numbering_of(Numbering *numbering, uint32_t first, uint32_t second);
