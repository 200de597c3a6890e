/* Two parallel regions and a task, all in one function. */
#include "tests/programs/spin.h"

static KEEP void solve(void) {
#pragma omp parallel num_threads(1) /* first */
    SPIN(0.1);
#pragma omp parallel num_threads(1) /* second */
    {
        SPIN(0.1);
#pragma omp task /* third */
        SPIN(0.1);
    }
}

int main(void) {
    solve();
    return 0;
}
