/* Sums thread time by OpenMP region. */
#include "analyzer/threads/code_clues.h"
#include "analyzer/threads/totals.h"

/* One thread's time in one region. */
typedef struct {
    Id function, process, thread;
    uint64_t work_ns, wait_ns, barrier_ns;
} Share;

typedef struct {
    const Experiment *experiment;
    Id *region_of_stack;
    unsigned *latest_share; /* by Function: an index into `shares` */
    GArray *shares;
} Shares;

static Id *find_regions(const Experiment *experiment) {
    g_autofree bool *is_region = g_new0(bool, experiment->functions.count);
    FOR_EACH_RECORD (region, experiment->regions)
        is_region[region->function] = true;
    Id *regions = g_new0(Id, experiment->stacks.count);
    FOR_EACH_RECORD (stack, experiment->stacks) {
        Id function = location_outer_function(experiment, stack->location);
        regions[ID_OF(stack, experiment->stacks)] =
            is_region[function] ? function : regions[stack->caller];
    }
    return regions;
}

static void add_to_share(void *context, const Stretch *stretch) {
    Shares *shares = context;
    Id function = shares->region_of_stack[stretch->stack];
    if (!function)
        return;
    unsigned *index = &shares->latest_share[function];
    if (*index >= shares->shares->len ||
        g_array_index(shares->shares, Share, *index).function != function ||
        g_array_index(shares->shares, Share, *index).thread != stretch->thread) {
        *index = shares->shares->len;
        Share share = {function, shares->experiment->threads.at[stretch->thread].process,
                       stretch->thread, .work_ns = 0};
        g_array_append_val(shares->shares, share);
    }
    Share *share = &g_array_index(shares->shares, Share, *index);
    *(stretch->state == STATE_WORK ? &share->work_ns : &share->wait_ns) += stretch->ns;
    share->barrier_ns += reason_is_barrier(stretch->reason) ? stretch->ns : 0;
}

static int compare_shares(const void *a, const void *b) {
    const Share *first = a, *second = b;
    return first->function != second->function ? (int)first->function - (int)second->function
                                               : (int)first->process - (int)second->process;
}

/* Adds the shares of one process. A thread waits for the busiest only as far as it has less to do
 * before a barrier; what all threads wait alike is the cost of the barriers themselves. */
static void add_team(RegionTotals *region, const Share *team, unsigned size) {
    uint64_t most_ns = 0, least_barrier_ns = UINT64_MAX;
    for (const Share *share = team; share < team + size; share++) {
        most_ns = MAX(most_ns, share->work_ns + share->wait_ns - share->barrier_ns);
        if (share->work_ns || share->barrier_ns)
            least_barrier_ns = MIN(least_barrier_ns, share->barrier_ns);
    }
    for (const Share *share = team; share < team + size; share++) {
        region->threads++;
        region->work_ns += share->work_ns;
        region->wait_ns += share->wait_ns;
        region->barrier_ns += share->barrier_ns;
        region->imbalance_ns += MIN(most_ns - (share->work_ns + share->wait_ns - share->barrier_ns),
                                    share->barrier_ns - MIN(share->barrier_ns, least_barrier_ns));
        if (share->work_ns >= region->busiest_work_ns) {
            region->busiest_work_ns = share->work_ns;
            region->busiest_thread = share->thread;
        }
    }
}

static int compare_regions(const void *a, const void *b) {
    const RegionTotals *first = a, *second = b;
    uint64_t first_ns = first->work_ns + first->wait_ns,
             second_ns = second->work_ns + second->wait_ns;
    return (first_ns < second_ns) - (first_ns > second_ns);
}

GArray *totals_by_region(const Selection *selection) {
    const Experiment *experiment = selection->experiment;
    GArray *regions = g_array_new(false, true, sizeof(RegionTotals));
    if (experiment->regions.count == 1)
        return regions;
    g_autofree Id *region_of_stack = find_regions(experiment);
    g_autofree unsigned *latest_share = g_new0(unsigned, experiment->functions.count);
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(Share));
    thread_time_visit(selection, add_to_share,
                      &(Shares){experiment, region_of_stack, latest_share, shares});
    g_array_sort(shares, compare_shares);

    for (unsigned first = 0, end = 0; first < shares->len; first = end) {
        const Share *team = &g_array_index(shares, Share, first);
        while (end < shares->len && !compare_shares(team, &g_array_index(shares, Share, end)))
            end++;
        if (!first || team[-1].function != team->function)
            g_array_append_vals(regions, &(RegionTotals){.function = team->function}, 1);
        add_team(&g_array_index(regions, RegionTotals, regions->len - 1), team, end - first);
    }
    g_array_sort(regions, compare_regions);
    return regions;
}
