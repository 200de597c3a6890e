/* The perf_event source: merges the CPUs' rings in order of time, and keeps the accounts. */
#include "collector/source/source.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "collector/source/perf_plan.h"
#include "collector/source/perf_record.h"
#include "collector/source/perf_set.h"
#include "common/clock.h"
#include "common/error.h"

constexpr uint64_t KERNEL_START = UINT64_C(1) << 63;
constexpr int MILLION = 1'000'000;
constexpr uint64_t SHORTEST_PACE_NS = 8 * MILLISECOND_NS;

/* A ring's oldest record. */
typedef struct {
    uint64_t time_ns, id;
    CpuRing *ring;
} RingHead;

typedef struct {
    Source source;
    Recorder *recorder;
    GArray *plans;
    Id *events; /* for each plan */
    PerfSet *set;
    GHashTable *plan_by_id;
    GHashTable *first_ids; /* of an attach: the counter first heard from, by thread, CPU and plan */
    RingHead *heads;       /* a binary heap, while draining */
    bool paused;
    uint64_t cpu_ns, counted_ns; /* while sampling; and all that the timer had counted by then */
} PerfSource;

static const EventPlan *plan_at(const PerfSource *perf, unsigned index) {
    return &g_array_index(perf->plans, EventPlan, index);
}

/* A ring tells of a loss only with its next record, so the counters are asked where they know. */
static bool counts_losses(const PerfSource *perf) {
    return plan_at(perf, 0)->attr.read_format & PERF_FORMAT_LOST;
}

/* A thread that started during the attach may have two counters for the same thing. */
static bool is_duplicate(PerfSource *perf, const RawRecord *record, unsigned plan, uint64_t id) {
    if (!perf->first_ids || (record->kind != RAW_SAMPLE && record->kind != RAW_SWITCH))
        return false;
    const LiveThread *thread = tasks_find(perf->recorder->tasks, record->tid);
    if (!thread)
        return false;
    void *key = (void *)((uint64_t)thread->id << 32 | record->cpu << 16 |
                         (record->kind == RAW_SWITCH ? UINT16_MAX : plan));
    void *first = g_hash_table_lookup(perf->first_ids, key);
    if (!first)
        g_hash_table_insert(perf->first_ids, key, (void *)id);
    return first && first != (void *)id;
}

static void deliver(PerfSource *perf, const RingHead *head,
                    const struct perf_event_header *header) {
    unsigned index = perf->plans->len > 1
                         ? GPOINTER_TO_UINT(g_hash_table_lookup(perf->plan_by_id, (void *)head->id))
                         : 0;
    const EventPlan *plan = plan_at(perf, index);
    RawRecord record;
    if (!perf_record_decode(&plan->attr, header, header->size, &record))
        return;
    record.cpu = head->ring->cpu;
    if (record.kind == RAW_SAMPLE) {
        record.sample.event = perf->events[index];
        bool touches_memory = record.sample.data_source & PERF_MEM_S(OP, LOAD) ||
                              record.sample.data_source & PERF_MEM_S(OP, STORE);
        if (perf->paused || (plan->any_operation && !touches_memory))
            return;
    }
    if (record.kind == RAW_LOST && counts_losses(perf))
        return;
    if (!is_duplicate(perf, &record, index, head->id))
        recorder_add(perf->recorder, &record);
}

static bool read_head(const PerfSource *perf, RingHead *head, uint64_t until_ns) {
    const struct perf_event_header *header =
        head->ring->ring ? perf_ring_peek(head->ring->ring) : nullptr;
    /* All plans put the time and the id in the same places. */
    if (header)
        perf_record_peek(&plan_at(perf, 0)->attr, header, header->size, &head->time_ns, &head->id);
    return header && head->time_ns <= until_ns;
}

static void sift_down(RingHead *heads, unsigned count, unsigned at) {
    RingHead moving = heads[at];
    for (unsigned child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heads[child + 1].time_ns < heads[child].time_ns;
        if (moving.time_ns <= heads[child].time_ns)
            break;
        heads[at] = heads[child];
    }
    heads[at] = moving;
}

/* Each ring asks for a drain whenever it has taken in so many bytes, even if it was just emptied
 * along with another, and waking costs the program more than the samples do. So while several CPUs
 * are busy, and the timer's samples are nearly all that they write, the clock paces the drains. A
 * low rate does not slow that pace, since a flood of other records may begin at any time. */
static void choose_wake(PerfSource *perf, bool steady, uint64_t drained_ns) {
    uint64_t period_ns =
        MIN(plan_at(perf, 0)->attr.sample_period, SECOND_NS / DEFAULT_FREQUENCY_HZ);
    uint64_t filling_ns = perf_set_filling_ns(perf->set, period_ns);
    bool paced = steady && perf->plans->len == 1 && filling_ns >= SHORTEST_PACE_NS;
    perf->source.wake_fd = paced ? perf->set->stray_fd : perf->set->epoll_fd;
    perf->source.wake_ns = paced ? drained_ns + filling_ns : 0;
}

/* Whatever caused a record was in its ring before that record's time, so up to a time that has
 * passed, this order never puts an effect before its cause. */
static void drain(Source *source, uint64_t until_ns) {
    PerfSource *perf = (PerfSource *)source;
    perf_set_acknowledge(perf->set);
    RingHead *heads = perf->heads;
    unsigned count = 0;
    for (unsigned i = 0; i < perf->set->rings->len; i++) {
        heads[count].ring = &g_array_index(perf->set->rings, CpuRing, i);
        count += read_head(perf, &heads[count], until_ns);
    }
    bool several_busy = count > 1;
    uint64_t other_bytes = 0;
    for (unsigned i = count / 2; i--;)
        sift_down(heads, count, i);
    while (count) {
        const struct perf_event_header *header = perf_ring_peek(heads->ring->ring);
        other_bytes += header->type == PERF_RECORD_SAMPLE ? 0 : header->size;
        deliver(perf, heads, header);
        perf_ring_pop(heads->ring->ring);
        if (!read_head(perf, heads, until_ns))
            heads[0] = heads[--count];
        sift_down(heads, count, 0);
    }
    choose_wake(perf, several_busy && other_bytes < perf->set->ring_size / 16, until_ns);
}

/* The timer counts kernel time even where it may not sample there, and is never multiplexed: it
 * shows for how long the other events should have run. */
static void account(Source *source) {
    PerfSource *perf = (PerfSource *)source;
    Experiment *experiment = perf->recorder->experiment;
    g_autofree uint64_t *running_ns = g_new0(uint64_t, experiment->events.count);
    uint64_t counted_ns = 0, lost = 0;
    for (unsigned i = 0; i < perf->set->counters->len; i++) {
        const PerfCounter *counter = &g_array_index(perf->set->counters, PerfCounter, i);
        struct {
            uint64_t count, running_ns, lost;
        } values = {};
        if (counter->plan < 0 || read(counter->fd, &values, sizeof values) < 0)
            continue;
        counted_ns += counter->plan ? 0 : values.count;
        running_ns[perf->events[counter->plan]] += values.running_ns;
        lost += values.lost;
    }
    if (!perf->paused && counted_ns > perf->counted_ns)
        perf->cpu_ns += counted_ns - perf->counted_ns;
    perf->counted_ns = MAX(counted_ns, perf->counted_ns);
    Run *run = recorder_run(perf->recorder);
    run->cpu_ns = perf->cpu_ns;
    if (counts_losses(perf))
        run->lost_samples = lost;
    for (unsigned i = 1; i < perf->plans->len && counted_ns; i++) {
        double share = (double)running_ns[perf->events[i]] / counted_ns;
        experiment_amend_event(experiment, perf->events[i])->running_ppm =
            share < 0.98 ? MAX(share * MILLION, 1) : 0;
    }
}

/* The kernel goes on sampling: the same event brings the records that must not stop. */
static void set_paused(Source *source, bool paused) {
    PerfSource *perf = (PerfSource *)source;
    if (perf->set)
        account(source);
    perf->paused = paused;
}

static void set_switches(Source *source, bool wanted) {
    GArray *counters = ((PerfSource *)source)->set->counters;
    for (unsigned i = 0; i < counters->len; i++) {
        const PerfCounter *counter = &g_array_index(counters, PerfCounter, i);
        if (counter->plan == SWITCH_TRACKER)
            ioctl(counter->fd, wanted ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }
}

static bool start(Source *source, pid_t pid, GError **error) {
    PerfSource *perf = (PerfSource *)source;
    bool running = perf->recorder->options->attach_pid;
    if (!(perf->set = perf_set_new(perf->plans, pid, running, error)))
        return false;
    source->wake_fd = perf->set->epoll_fd;
    perf->heads = g_new0(RingHead, perf->set->rings->len);
    perf->first_ids = running ? g_hash_table_new(nullptr, nullptr) : nullptr;
    for (unsigned i = 0; i < perf->set->counters->len; i++) {
        const PerfCounter *counter = &g_array_index(perf->set->counters, PerfCounter, i);
        if (counter->plan > 0)
            g_hash_table_insert(perf->plan_by_id, (void *)counter->id,
                                GINT_TO_POINTER(counter->plan));
    }
    if (recorder_run(perf->recorder)->measured & MEASURED_KERNEL)
        recorder_add(perf->recorder, &(RawRecord){.kind = RAW_MAP,
                                                  .map = {.start = KERNEL_START,
                                                          .size = KERNEL_START - 1,
                                                          .offset = KERNEL_START,
                                                          .path = KERNEL_PATH,
                                                          .executable = true,
                                                          .in_kernel = true}});
    return true;
}

static void perf_source_free(Source *source) {
    PerfSource *perf = (PerfSource *)source;
    perf_set_free(perf->set);
    g_array_unref(perf->plans);
    g_hash_table_unref(perf->plan_by_id);
    g_clear_pointer(&perf->first_ids, g_hash_table_unref);
    g_free(perf->events);
    g_free(perf->heads);
    g_free(perf);
}

int perf_source_refusal(void) {
    return perf_abilities().refusal;
}

Source *perf_source_new(Recorder *recorder, GError **error) {
    PerfAbilities abilities = perf_abilities();
    Experiment *experiment = recorder->experiment;
    unsigned frequency_hz;
    GArray *plans = perf_plan_run(recorder->options, abilities, experiment, &frequency_hz, error);
    if (!plans)
        return nullptr;
    PerfSource *perf = g_new(PerfSource, 1);
    *perf = (PerfSource){
        .source = {start, drain, set_paused, account, perf_source_free, .wake_fd = -1,
                   .set_switches = set_switches},
        .recorder = recorder,
        .plans = plans,
        .events = g_new(Id, plans->len),
        .plan_by_id = g_hash_table_new(nullptr, nullptr),
    };
    Run *run = recorder_run(recorder);
    run->source = experiment_add_string(experiment, "perf_event");
    run->frequency_hz = frequency_hz;
    run->measured |= MEASURED_STACKS | MEASURED_CPU_TIME | MEASURED_CPU_NUMBERS |
                     MEASURED_SWITCHES | (abilities.kernel ? MEASURED_KERNEL : 0);
    for (unsigned i = 0; i < plans->len; i++) {
        const EventPlan *plan = plan_at(perf, i);
        perf->events[i] = experiment_add_event(
            experiment,
            (Event){.name = experiment_add_string(experiment, plan->name), .type = plan->type});
        run->measured |= plan->type == EVENT_MEMORY ? MEASURED_PRECISE_MEMORY : 0;
    }
    return &perf->source;
}
