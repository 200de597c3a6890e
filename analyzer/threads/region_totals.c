/* Sums thread time by OpenMP region. */
#include <math.h>

#include "analyzer/threads/totals.h"
#include "common/arithmetic.h"
#include "common/clock.h"

/* No barrier takes this long by itself. */
constexpr uint64_t LONG_WAIT_NS = MILLISECOND_NS;
/* Successive samples at one barrier are one long wait if chance would seldom bring them about. */
constexpr double CHANCE_OF_RUN = 0.005;
enum { SHORTEST_RUN = 4, LONGEST_RUN = 32 };

/* One thread's time in one region. */
typedef struct {
    Id function, process, thread;
    uint64_t work_ns, wait_ns, barrier_ns, end_barrier_ns, fork_ns;
    uint64_t barrier_spin_ns, long_blocked_ns;
    uint32_t samples_in_runs[LONGEST_RUN + 1]; /* at barriers, by the length of their run */
    Id site;                                   /* of the barrier with the most time... */
    uint64_t site_ns;                          /* ...in this and all earlier threads */
} Share;

typedef struct {
    const Experiment *experiment;
    const OwnCode *own;
    const Id *region_of_stack;
    unsigned *latest_share; /* by Function: an index into `shares` */
    uint64_t *site_ns;
    GArray *shares;
    Id run_thread, run_caller;
    unsigned run_length;
} Shares;

static void *find_regions(const Profile *profile) {
    const Experiment *experiment = profile->experiment;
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

const Id *regions_of_stacks(const Profile *profile) {
    static const Derived derived = {find_regions, g_free};
    return profile_derived(profile, &derived);
}

static Share *share_of(Shares *shares, Id function, Id thread) {
    unsigned *index = &shares->latest_share[function];
    Share *share =
        *index < shares->shares->len ? &g_array_index(shares->shares, Share, *index) : nullptr;
    if (share && share->function == function && share->thread == thread)
        return share;
    *index = shares->shares->len;
    Share added = {function, shares->experiment->threads.at[thread].process, .thread = thread};
    g_array_append_val(shares->shares, added);
    return &g_array_index(shares->shares, Share, *index);
}

/* Moves the run's samples up to its new length. */
static void lengthen_run(Shares *shares, Share *share, const Stretch *stretch) {
    Id caller = shares->experiment->stacks.at[stretch->stack].caller;
    if (shares->run_thread != stretch->thread || shares->run_caller != caller)
        shares->run_length = 0;
    shares->run_thread = stretch->thread;
    shares->run_caller = caller;
    unsigned before = shares->run_length++;
    share->samples_in_runs[MIN(before, LONGEST_RUN)] -= before;
    share->samples_in_runs[MIN(before + 1, LONGEST_RUN)] += before + 1;
}

static void add_barrier_time(Shares *shares, Share *share, const Stretch *stretch) {
    share->barrier_ns += stretch->ns;
    share->end_barrier_ns += stretch->reason == REASON_OMP_END_BARRIER ? stretch->ns : 0;
    if (stretch->state == STATE_SPIN)
        share->barrier_spin_ns += stretch->ns;
    else if (stretch->ns == stretch->length_ns && stretch->ns >= LONG_WAIT_NS)
        share->long_blocked_ns += stretch->ns;
    if (stretch->sampled)
        lengthen_run(shares, share, stretch);
    Id site = own_code_site(shares->own, stretch->stack);
    if ((shares->site_ns[site] += stretch->ns) >= share->site_ns) {
        share->site = site;
        share->site_ns = shares->site_ns[site];
    }
}

static void add_to_share(void *context, const Stretch *stretch) {
    Shares *shares = context;
    Id function = shares->region_of_stack[stretch->stack];
    if (!function || !reason_is_barrier(stretch->reason))
        shares->run_length = 0;
    if (!function)
        return;
    Share *share = share_of(shares, function, stretch->thread);
    *(stretch->state == STATE_WORK ? &share->work_ns : &share->wait_ns) += stretch->ns;
    share->fork_ns += stretch->reason == REASON_OMP_FORK ? stretch->ns : 0;
    if (reason_is_barrier(stretch->reason))
        add_barrier_time(shares, share, stretch);
}

/* The time in barrier waits that were long, as when the slow thread is another each time. */
static uint64_t long_waits_ns(const Share *share) {
    double odds = share->barrier_spin_ns / (1.0 + share->barrier_spin_ns + share->work_ns);
    uint64_t all = 0, in_long_runs = 0;
    for (unsigned length = 1; length <= LONGEST_RUN; length++) {
        all += share->samples_in_runs[length];
        if (length >= SHORTEST_RUN && pow(odds, length - 1) < CHANCE_OF_RUN)
            in_long_runs += share->samples_in_runs[length];
    }
    return share->long_blocked_ns + part_of(share->barrier_spin_ns, in_long_runs, all);
}

static int compare_shares(const void *a, const void *b) {
    const Share *first = a, *second = b;
    return ORDER(first->function, second->function) ?: ORDER(first->process, second->process);
}

static uint64_t busy_ns(const Share *share) {
    return share->work_ns + share->wait_ns - share->barrier_ns;
}

/* Adds the shares of one process. A thread waits for the busiest only as far as it has less to do;
 * what all threads wait alike, in short waits, is the cost of the barriers themselves. */
static void add_team(RegionTotals *region, uint64_t *site_ns, const Share *team, unsigned size) {
    uint64_t most_ns = 0, least_barrier_ns = UINT64_MAX;
    for (const Share *share = team; share < team + size; share++) {
        most_ns = MAX(most_ns, busy_ns(share));
        if (share->work_ns || share->barrier_ns)
            least_barrier_ns = MIN(least_barrier_ns, share->barrier_ns);
    }
    for (const Share *share = team; share < team + size; share++) {
        region->threads++;
        region->work_ns += share->work_ns;
        region->wait_ns += share->wait_ns;
        region->barrier_ns += share->barrier_ns;
        region->end_barrier_ns += share->end_barrier_ns;
        region->fork_ns += share->fork_ns;
        uint64_t extra_ns = share->barrier_ns - MIN(share->barrier_ns, least_barrier_ns);
        region->imbalance_ns += MAX(MIN(most_ns - busy_ns(share), extra_ns), long_waits_ns(share));
        if (share->work_ns >= region->busiest_work_ns) {
            region->busiest_work_ns = share->work_ns;
            region->busiest_thread = share->thread;
        }
        if (share->site_ns > *site_ns) {
            *site_ns = share->site_ns;
            region->barrier_site = share->site;
        }
    }
}

static int compare_regions(const void *a, const void *b) {
    const RegionTotals *first = a, *second = b;
    uint64_t first_ns = first->work_ns + first->wait_ns,
             second_ns = second->work_ns + second->wait_ns;
    return ORDER(second_ns, first_ns);
}

GArray *totals_by_region(const Selection *selection) {
    const Experiment *experiment = selection->experiment;
    GArray *regions = g_array_new(false, true, sizeof(RegionTotals));
    if (experiment->regions.count == 1)
        return regions;
    g_autofree unsigned *latest_share = g_new0(unsigned, experiment->functions.count);
    g_autofree uint64_t *site_ns = g_new0(uint64_t, experiment->sites.count);
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(Share));
    thread_time_visit(selection, add_to_share,
                      &(Shares){experiment, own_code_of(selection->profile),
                                regions_of_stacks(selection->profile), latest_share, site_ns,
                                .shares = shares});
    g_array_sort(shares, compare_shares);

    uint64_t most_at_site_ns = 0;
    for (unsigned first = 0, end = 0; first < shares->len; first = end) {
        const Share *team = &g_array_index(shares, Share, first);
        while (end < shares->len && !compare_shares(team, &g_array_index(shares, Share, end)))
            end++;
        if (!first || team[-1].function != team->function) {
            g_array_append_vals(regions, &(RegionTotals){.function = team->function}, 1);
            most_at_site_ns = 0;
        }
        add_team(&g_array_index(regions, RegionTotals, regions->len - 1), &most_at_site_ns, team,
                 end - first);
    }
    g_array_sort(regions, compare_regions);
    return regions;
}
