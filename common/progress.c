#include "common/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"

constexpr uint64_t QUIET_NS = 400 * MILLISECOND_NS;
constexpr uint64_t REDRAW_NS = 100 * MILLISECOND_NS;

void progress_update(Progress *progress, const char *what, uint64_t done, uint64_t total) {
    uint64_t now_ns = clock_now_ns();
    if (!progress->next_ns)
        progress->next_ns = isatty(STDERR_FILENO) ? now_ns + QUIET_NS : NEVER_NS;
    if (now_ns < progress->next_ns)
        return;
    progress->next_ns = now_ns + REDRAW_NS;
    progress->shown = true;
    fprintf(stderr, "\rptu: %s, %.0f%%\033[K", what, 100.0 * done / MAX(total, 1));
}

void progress_clear(Progress *progress) {
    if (progress->shown)
        fputs("\r\033[K", stderr);
    *progress = (Progress){};
}
