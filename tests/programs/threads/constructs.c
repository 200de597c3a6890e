/* constructs CASE: OpenMP with two threads, waiting or calling in one known way. Functions without
 * KEEP are left free to end in tail calls, as real ones do. */
#include <omp.h>
#include <string.h>

#include "tests/programs/threads/timed.h"

#define NOT_INLINED __attribute__((noinline))

KEEP static void work(double seconds) {
    SPIN(seconds);
}

KEEP static void brief_work(unsigned turns) {
    BRIEF_WORK(turns);
}

KEEP static void serial(void) {
    SPIN(0.2);
}

NOT_INLINED static void balanced(void) {
#pragma omp parallel /* balanced */
    work(0.2);
}

NOT_INLINED static void slow_opener(void) {
#pragma omp parallel /* slow opener */
    work(omp_get_thread_num() ? 0.02 : 0.22);
}

NOT_INLINED static void slow_worker(void) {
#pragma omp parallel /* slow worker */
    if (omp_get_thread_num())
        work(0.2);
}

KEEP static void phases(void) {
    balanced();
    serial();
    slow_opener();
    slow_worker();
}

NOT_INLINED static void orphan(void) {
    work(omp_get_thread_num() ? 0.02 : 0.17);
#pragma omp barrier /* orphaned */
}

KEEP static void locks(void) {
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel /* locks */
    {
        orphan();
#pragma omp critical
        work(0.15);
#pragma omp barrier
        omp_set_lock(&lock);
        work(0.15);
        omp_unset_lock(&lock);
    }
}

KEEP static void brief_serial(unsigned turns) {
    BRIEF_WORK(turns);
}

/* Changes far faster than it is sampled. The worker waits only while the code is serial. */
KEEP static void fine(void) {
    for (double end = wall_seconds() + 0.8; wall_seconds() < end;) {
        brief_serial(200000);
#pragma omp parallel /* fine */
        brief_work(200000);
    }
}

KEEP static void shared_region(unsigned opener_turns, unsigned worker_turns) {
#pragma omp parallel
    brief_work(omp_get_thread_num() ? worker_turns : opener_turns);
}

KEEP static void busy_caller(unsigned turns) {
    shared_region(turns, turns);
}

/* The worker does nothing for this one, so no work of its may be shown under it. */
KEEP static void lazy_caller(unsigned turns) {
    shared_region(turns, 0);
}

KEEP static void callers(unsigned turns) {
    for (double end = wall_seconds() + 0.6; wall_seconds() < end;) {
        busy_caller(turns);
        lazy_caller(turns);
    }
}

KEEP static void inner(void) {
#pragma omp parallel num_threads(2) /* inner */
    work(0.1);
}

KEEP static void nested(void) {
    omp_set_max_active_levels(2);
#pragma omp parallel /* outer */
    inner();
}

KEEP static void tasks(void) {
#pragma omp parallel /* tasks */
#pragma omp single
    for (int i = 0; i < 40; i++) {
#pragma omp task
        work(0.01);
    }
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "";
    omp_set_num_threads(2);
    if (!strcmp(name, "phases"))
        phases();
    else if (!strcmp(name, "locks"))
        locks();
    else if (!strcmp(name, "fine"))
        fine();
    else if (!strcmp(name, "slow-callers"))
        callers(200000000);
    else if (!strcmp(name, "fast-callers"))
        callers(200000);
    else if (!strcmp(name, "nested"))
        nested();
    else if (!strcmp(name, "tasks"))
        tasks();
    else
        return 2;
}
