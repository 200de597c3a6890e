#include "collector/waits/storm.h"

#include "common/clock.h"

constexpr uint64_t WINDOW_NS = 10 * MILLISECOND_NS;
constexpr uint64_t RAGING_WINDOW_NS = 300 * MILLISECOND_NS;
constexpr uint64_t SHORTEST_CALM_TURN_NS = 100 * MICROSECOND_NS;
enum {
    MOST_CALM_SWITCHES_PER_SECOND = 25000,
    MORE_FOR_EACH_THREAD = 500,          /* polls cost by the thread */
    FEWEST_SWITCHES_PER_NEW_THREAD = 50, /* polls miss threads that come and go */
};

bool storm_update(Storm *storm, const LedgerBook *book, uint64_t now_ns) {
    if (now_ns < storm->from_ns + (storm->raging ? RAGING_WINDOW_NS : WINDOW_NS))
        return false;
    /* A storm lasts until it is only half as strong as it had to be to begin. */
    double switches = (double)(book->switches - storm->switches) * (storm->raging ? 2 : 1);
    bool raging = switches * SECOND_NS / (now_ns - storm->from_ns) >
                      MOST_CALM_SWITCHES_PER_SECOND + (double)MORE_FOR_EACH_THREAD * book->open &&
                  switches * SHORTEST_CALM_TURN_NS > book->running_ns - storm->running_ns &&
                  switches > FEWEST_SWITCHES_PER_NEW_THREAD * (book->threads - storm->threads);
    bool changed = raging != storm->raging;
    *storm = (Storm){raging, now_ns, book->switches, book->running_ns, book->threads};
    return changed;
}
