/* Decides when to look for blocked threads, and for how long: often while brief waits matter and
 * little is known of them, and never at much cost to the program. Times are on the run's clock. */
#pragma once

#include "collector/allowance.h"
#include "collector/waits/ledger.h"

typedef struct {
    uint64_t next_ns; /* of the next round; NEVER_NS if any tick will do */
    /* The random instant that the present round stands for. It may have had to wait for a CPU
     * since then, or have displaced a thread. */
    uint64_t fair_ns;
    uint64_t brief_ns;   /* the book's, at the last round */
    double brief_share;  /* of late: the mean number of threads in brief waits */
    uint64_t running_ns; /* the same for running threads */
    double running_share;
    Allowance credit; /* earned up to the last round */
    uint32_t random;
} LookSchedule;

LookSchedule look_schedule(uint64_t now_ns);
/* The time that a round of looks may take now; 0 if none is due. Sets the book's `look_gap_ns`. */
uint64_t look_schedule_begin(LookSchedule *schedule, LedgerBook *book, uint64_t now_ns,
                             bool polling);
void look_schedule_spend(LookSchedule *schedule, uint64_t spent_ns);
