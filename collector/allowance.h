/* Time that an activity may take. It is earned as the clock runs, saved up to a limit, and may be
 * overdrawn, since the cost of a step is known only afterwards. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    int64_t left_ns, most_ns;
    uint64_t earned_until_ns;
} Allowance;

static inline Allowance allowance_full(int64_t most_ns, uint64_t now_ns) {
    return (Allowance){most_ns, most_ns, now_ns};
}

/* Adds this share of the time since the last call. */
static inline void allowance_earn(Allowance *allowance, uint64_t now_ns, unsigned per_mille) {
    int64_t earned_ns = (now_ns - MIN(allowance->earned_until_ns, now_ns)) * per_mille / 1000;
    allowance->left_ns = MIN(allowance->left_ns + earned_ns, allowance->most_ns);
    allowance->earned_until_ns = now_ns;
}
