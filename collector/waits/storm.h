/* Tells when threads switch so often that recording it would slow them. The kernel spends about a
 * microsecond on the two records of a switch, whether or not anybody reads them. */
#pragma once

#include "collector/waits/ledger.h"

/* Starts as all zeros. */
typedef struct {
    bool raging;
    uint64_t from_ns; /* of the present window; and the book's totals then: */
    uint64_t switches, running_ns, threads;
} Storm;

/* Gives whether `raging` has changed. */
bool storm_update(Storm *storm, const LedgerBook *book, uint64_t now_ns);
