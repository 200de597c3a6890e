#include "analyzer/threads/omp_constructs.h"

#include "common/known_names.h"

/* Made-up locations have addresses that no machine has. */
constexpr uint64_t CONSTRUCT_ADDRESSES = UINT64_C(0x8) << 60;
constexpr uint64_t REGION_ADDRESSES = UINT64_C(0x9) << 60;

static const struct {
    const char *name;
    Reason reason;
    const char *entries[9];
} constructs[CONSTRUCT_COUNT] = {
    [CONSTRUCT_PARALLEL] = {nullptr,
                            REASON_NONE,
                            {"GOMP_parallel*", "GOMP_teams*", "__kmpc_fork_*"}},
    [CONSTRUCT_FORK] = {"[omp fork]", REASON_OMP_FORK, {"__kmp_fork_call", "gomp_team_start"}},
    [CONSTRUCT_END_BARRIER] = {"[omp end barrier]",
                               REASON_OMP_END_BARRIER,
                               {"GOMP_parallel_end*", "gomp_team_end", "__kmp_join_call"}},
    [CONSTRUCT_BARRIER] = {"[omp barrier]",
                           REASON_OMP_BARRIER,
                           {"GOMP_barrier*", "GOMP_loop_end*", "GOMP_sections_end*",
                            "GOMP_single_copy*", "__kmpc_barrier*", "__kmpc_cancel_barrier*",
                            "__kmpc_copyprivate*"}},
    [CONSTRUCT_IDLE] = {"[omp idle]", REASON_OMP_IDLE},
    [CONSTRUCT_TASKWAIT] = {"[omp taskwait]",
                            REASON_OMP_TASKWAIT,
                            {"GOMP_taskwait*", "GOMP_taskgroup_end*", "GOMP_taskloop*",
                             "__kmpc_omp_taskwait*", "__kmpc_end_taskgroup*",
                             "__kmpc_omp_wait_deps*"}},
    [CONSTRUCT_CRITICAL] = {"[omp critical]",
                            REASON_OMP_CRITICAL,
                            {"GOMP_critical_start*", "GOMP_critical_name_start*",
                             "__kmpc_critical*"}},
    [CONSTRUCT_LOCK] = {"[omp lock]",
                        REASON_OMP_LOCK,
                        {"omp_set_lock*", "omp_set_nest_lock*", "__kmpc_set_lock*",
                         "__kmpc_set_nest_lock*", "gomp_set_lock*", "gomp_set_nest_lock*"}},
    [CONSTRUCT_ATOMIC] = {"[omp atomic]",
                          REASON_OMP_ATOMIC,
                          {"GOMP_atomic_start*", "__kmpc_atomic*"}},
    [CONSTRUCT_ORDERED] = {"[omp ordered]",
                           REASON_OMP_ORDERED,
                           {"GOMP_ordered_start*", "GOMP_loop_ordered*", "GOMP_loop_ull_ordered*",
                            "GOMP_doacross*", "__kmpc_ordered*", "__kmpc_doacross_wait*",
                            "__kmpc_dispatch_fini*"}},
    [CONSTRUCT_WAIT] = {"[omp wait]", REASON_OMP_WAIT},
    [CONSTRUCT_SCHEDULE] = {"[omp schedule]",
                            REASON_NONE,
                            {"GOMP_loop_*", "GOMP_sections_*", "GOMP_single_*", "__kmpc_dispatch*",
                             "__kmpc_for_static*", "__kmpc_single*"}},
    [CONSTRUCT_TASK] = {"[omp task]",
                        REASON_NONE,
                        {"GOMP_task*", "__kmpc_omp_task*", "__kmpc_task*"}},
    [CONSTRUCT_RUNTIME] = {"[omp runtime]", REASON_NONE},
};

Construct construct_of_entry(const char *name) {
    /* A reduction over a large team is done within a barrier. */
    if (name_matches_pattern(name, "__kmpc_reduce*") ||
        name_matches_pattern(name, "__kmpc_end_reduce*"))
        return CONSTRUCT_BARRIER;
    if (name_matches_pattern(name, "*_end_nowait*"))
        return CONSTRUCT_SCHEDULE;
    for (Construct construct = 0; construct < CONSTRUCT_COUNT; construct++)
        if (name_matches(name, constructs[construct].entries))
            return construct;
    return CONSTRUCT_UNKNOWN;
}

Construct construct_given_waiting(Construct construct, bool waiting) {
    Reason reason = constructs[construct].reason;
    if (waiting)
        return reason ? construct : CONSTRUCT_WAIT;
    return reason_is_lock(reason) || !constructs[construct].name ? CONSTRUCT_RUNTIME : construct;
}

static Id add_location(Experiment *experiment, Id function_id, uint64_t address) {
    Function function = experiment->functions.at[function_id];
    Id site = experiment_add_site(experiment, (Site){function_id, function.file, function.line, 0});
    return experiment_add_location(experiment, (Location){function.module, address, site, 0});
}

Id construct_location(Experiment *experiment, Id module, Construct construct, bool at_system_call) {
    Id name = experiment_add_string(experiment, constructs[construct].name);
    Id function = experiment_add_function(experiment, (Function){.module = module, .name = name});
    return add_location(experiment, function, CONSTRUCT_ADDRESSES + 2 * construct + at_system_call);
}

Id region_location(Experiment *experiment, Id function) {
    return add_location(experiment, function, REGION_ADDRESSES + function);
}

Reason construct_reason(const Location *location, bool *at_system_call) {
    uint64_t offset = location->address - CONSTRUCT_ADDRESSES;
    if (offset >= 2 * CONSTRUCT_COUNT)
        return REASON_NONE;
    *at_system_call = offset % 2;
    return constructs[offset / 2].reason;
}
