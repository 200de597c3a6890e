#include "collector/source/perf_plan.h"

#include <errno.h>
#include <unistd.h>

#include "collector/source/machine.h"
#include "collector/source/perf_ring.h"
#include "common/clock.h"
#include "common/error.h"
#include "common/isa/registers.h"

/* Precise events have no stack copy, so they can come more often than the timer. */
enum { PRECISE_FREQUENCY_FACTOR = 2 };

static int try_open(struct perf_event_attr attr) {
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_TASK_CLOCK;
    attr.disabled = attr.exclude_hv = true;
    int fd = perf_event_open(&attr, 0, -1, -1);
    return fd < 0 ? errno : close(fd);
}

PerfAbilities perf_abilities(void) {
    PerfAbilities abilities = {.refusal =
                                   try_open((struct perf_event_attr){.exclude_kernel = true})};
    if (abilities.refusal)
        return abilities;
    abilities.kernel = !try_open((struct perf_event_attr){});
    abilities.build_ids =
        !try_open((struct perf_event_attr){.exclude_kernel = true, .build_id = true});
    abilities.lost_counts = !try_open(
        (struct perf_event_attr){.exclude_kernel = true, .read_format = PERF_FORMAT_LOST});
    return abilities;
}

static void add_timer(GArray *plans) {
    EventPlan plan = {
        .name = g_strdup("task-clock"),
        .type = EVENT_TIME,
        .attr = {.type = PERF_TYPE_SOFTWARE,
                 .config = PERF_COUNT_SW_TASK_CLOCK,
                 .mmap = true,
                 .mmap2 = true,
                 .mmap_data = true,
                 .comm = true,
                 .comm_exec = true,
                 .task = true},
        .cpus = cpus_online(),
    };
    g_array_append_val(plans, plan);
}

static void set_common(struct perf_event_attr *attr, PerfAbilities abilities) {
    attr->inherit = true;
    attr->exclude_kernel = attr->exclude_hv = !abilities.kernel;
    attr->use_clockid = true;
    attr->clockid = CLOCK_MONOTONIC;
}

void event_plan_complete(EventPlan *plan, PerfAbilities abilities, unsigned frequency_hz) {
    struct perf_event_attr *attr = &plan->attr;
    set_common(attr, abilities);
    set_common(&plan->leader, abilities);
    attr->exclude_hv &= !plan->any_operation;
    attr->sample_id_all = true;
    attr->sample_type =
        PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attr->read_format =
        PERF_FORMAT_TOTAL_TIME_RUNNING | (abilities.lost_counts ? PERF_FORMAT_LOST : 0);
    if (plan->type == EVENT_TIME) {
        attr->sample_period = SECOND_NS / frequency_hz;
        attr->build_id = abilities.build_ids;
    } else if (!attr->sample_period) {
        attr->freq = true;
        attr->sample_freq =
            frequency_hz * (plan->type == EVENT_MEMORY ? PRECISE_FREQUENCY_FACTOR : 1);
        attr->sample_freq =
            MIN(attr->sample_freq,
                (uint64_t)kernel_setting("perf_event_max_sample_rate", frequency_hz));
        attr->sample_type |= PERF_SAMPLE_PERIOD;
    }
    /* A precise sample's registers are those of the later interrupt: no stack is taken from them.
     */
    if (plan->type == EVENT_MEMORY) {
        attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
        return;
    }
    attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
                         (abilities.kernel ? PERF_SAMPLE_CALLCHAIN : 0);
    attr->sample_regs_user = registers_perf_mask();
    attr->exclude_callchain_user = true;
}

int event_plan_try(const EventPlan *plan) {
    int cpu = 0;
    while (cpu < CPU_SETSIZE - 1 && !CPU_ISSET(cpu, &plan->cpus))
        cpu++;
    struct perf_event_attr leader = plan->leader, attr = plan->attr;
    leader.disabled = attr.disabled = true;
    int leader_fd = plan->has_leader ? perf_event_open(&leader, 0, cpu, -1) : -1;
    if (plan->has_leader && leader_fd < 0)
        return errno;
    int fd = perf_event_open(&attr, 0, cpu, leader_fd);
    int cause = fd < 0 ? errno : close(fd);
    if (plan->has_leader)
        close(leader_fd);
    return cause;
}

static bool fires_in_kernel(const struct perf_event_attr *attr) {
    return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                attr->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static bool check_plan(const EventPlan *plan, GError **error) {
    if (plan->attr.exclude_kernel && fires_in_kernel(&plan->attr))
        return failure(error,
                       "%s happen in the kernel, which this user may not sample; every run "
                       "measures them anyway: see `ptu report threads` and `ptu report waits`",
                       plan->name);
    int cause = event_plan_try(plan);
    if (cause == ENOENT || cause == ENODEV)
        return failure(error,
                       "this machine cannot count %s: virtual machines often have no PMU. `ptu "
                       "doctor` says what works here",
                       plan->name);
    return !cause ||
           failure(error, "this machine cannot sample %s: %s. `ptu doctor` says what works here",
                   plan->name, g_strerror(cause));
}

static bool name_events(GArray *plans, const CollectOptions *options, GError **error) {
    add_timer(plans);
    if (options->analysis == ANALYSIS_EVENTS &&
        !event_plans_add(plans, PMU_FOLDER, "cycles,instructions", error))
        return false;
    for (char **list = options->events; list && *list; list++)
        if (!event_plans_add(plans, PMU_FOLDER, *list, error))
            return false;
    if (options->analysis == ANALYSIS_MEMORY)
        event_plans_add_precise_memory(plans, PMU_FOLDER);
    return true;
}

GArray *perf_plan_run(const CollectOptions *options, PerfAbilities abilities,
                      Experiment *experiment, unsigned *frequency_hz, GError **error) {
    long highest_hz = kernel_setting("perf_event_max_sample_rate", DEFAULT_FREQUENCY_HZ);
    *frequency_hz = options->frequency_hz ?: MIN(DEFAULT_FREQUENCY_HZ, highest_hz);
    if (*frequency_hz > highest_hz)
        return null_failure(
            error, "%u Hz is above this machine's kernel.perf_event_max_sample_rate of %ld",
            *frequency_hz, highest_hz);
    g_autoptr(GArray) plans = event_plans_new();
    if (!name_events(plans, options, error))
        return nullptr;
    for (unsigned i = 0; i < plans->len;) {
        EventPlan *plan = &g_array_index(plans, EventPlan, i);
        event_plan_complete(plan, abilities, *frequency_hz);
        int cause = plan->type == EVENT_MEMORY ? event_plan_try(plan) : 0;
        if (cause) {
            experiment_note(experiment, "The precise event %s was refused: %s.", plan->name,
                            g_strerror(cause));
            g_array_remove_index(plans, i);
        } else if (plan->type == EVENT_COUNT && !check_plan(plan, error)) {
            return nullptr;
        } else {
            i++;
        }
    }
    return g_steal_pointer(&plans);
}
