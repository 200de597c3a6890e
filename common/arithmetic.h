/* Small pieces of integer arithmetic that are easy to get subtly wrong. */
#pragma once

#include <stdint.h>

/* -1, 0 or 1, as a sort wants it: subtracting could overflow. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Its high bits depend on all of `value`; its low ones do not. */
static inline uint64_t hash_mix(uint64_t value) {
    return value * UINT64_C(0x9e3779b97f4a7c15);
}

static inline uint32_t hash_number(uint64_t value) {
    return hash_mix(value) >> 32;
}

static inline uint64_t hash_add(uint64_t hash, uint64_t value) {
    hash = hash_mix(hash ^ value);
    return hash ^ hash >> 32;
}

/* `amount` × `part` / `whole`, without overflow on the way; 0 if `whole` is. */
static inline uint64_t part_of(uint64_t amount, uint64_t part, uint64_t whole) {
    return whole ? (uint64_t)((unsigned __int128)amount * part / whole) : 0;
}
