/* The experiment that the screen tests browse: 400 ms of three threads. */
#include "tests/support/replay.h"

#include "common/clock.h"
#include "tests/support/synthetic.h"

enum { TALLY = 0x6000, GRID = 0x8000, RELAX = 0x4000 };
#define MS(count) ((count) * MILLISECOND_NS)
#define REGION "main:40;solve:30;libgomp!GOMP_parallel;solve{30}:32;"

static Id text(Experiment *experiment, const char *string) {
    return experiment_add_string(experiment, string);
}

static Id add_global(Experiment *experiment, const char *name, uint64_t address, Type type) {
    Id variable = experiment_add_variable(experiment,
                                          (Variable){1, address, type.size, text(experiment, name),
                                                     experiment_add_type(experiment, type)});
    return experiment_add_object(
        experiment, (Object){1, OBJECT_GLOBAL, address, type.size, .variable = variable});
}

static Id add_tally(Experiment *experiment) {
    Id count = experiment_add_type(experiment, (Type){text(experiment, "long"), .size = 8});
    Id tally = add_global(experiment, "tally", TALLY, (Type){.size = 16, .kind = TYPE_STRUCT});
    Id type = experiment->variables.at[experiment->objects.at[tally].variable].type;
    experiment_add_member(experiment, (Member){type, text(experiment, "hits"), 0, 8, count});
    experiment_add_member(experiment, (Member){type, text(experiment, "misses"), 8, 8, count});
    return tally;
}

static Id add_grid(Experiment *experiment) {
    Id real = experiment_add_type(experiment, (Type){text(experiment, "double"), .size = 8});
    return add_global(experiment, "grid", GRID,
                      (Type){.size = 8 * 4096, .kind = TYPE_ARRAY, .element = real, .count = 4096});
}

static Location *leaf_of(Experiment *experiment, const char *frames) {
    Id stack = synthetic_stack(experiment, frames);
    return &experiment->locations.at[experiment->stacks.at[stack].location];
}

/* This moves locations, so no stack may be added after it. */
static void add_machine_code(Experiment *experiment) {
    static const char bytes[] = "\x31\xc0"             /* xor    %eax,%eax */
                                "\xf2\x0f\x10\x04\xc7" /* movsd  (%rdi,%rax,8),%xmm0 */
                                "\xf2\x0f\x58\xc0"     /* addsd  %xmm0,%xmm0 */
                                "\xf2\x0f\x11\x04\xc7" /* movsd  %xmm0,(%rdi,%rax,8) */
                                "\x48\xff\xc0"         /* inc    %rax */
                                "\x48\x39\xf0"         /* cmp    %rsi,%rax */
                                "\x75\xea"             /* jne    to the first movsd */
                                "\xc3";
    Id head = leaf_of(experiment, "relax:8")->site, body = leaf_of(experiment, "relax:9")->site;
    Site site = experiment->sites.at[head];
    Id code = experiment_add_code(
        experiment, (Code){1, RELAX, sizeof bytes - 1, site.function,
                           .bytes = experiment_add_bytes(experiment, bytes, sizeof bytes - 1)});
    experiment_add_line(experiment, (Line){code, RELAX, head});
    experiment_add_line(experiment, (Line){code, RELAX + 2, body});
    experiment_add_line(experiment, (Line){code, RELAX + 16, head});
    experiment_add_loop_statement(experiment, (LoopStatement){site.file, 8, 8, 9, false});
    FOR_EACH_RECORD (location, experiment->locations)
        if (location->site == head || location->site == body)
            *location =
                (Location){1, RELAX + (location->site == head ? 19 : 2), location->site, code};
}

static void place_functions(Experiment *experiment) {
    static const struct {
        const char *name;
        uint32_t line;
    } starts[] = {{"relax", 7}, {"count_hit", 12}, {"count_miss", 16}};
    FOR_EACH_RECORD (function, experiment->functions)
        for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
            if (!strcmp(experiment_text(experiment, function->name), starts[i].name))
                function->line = starts[i].line;
}

static void add_slice(Experiment *experiment, Id thread, unsigned from_ms, unsigned to_ms,
                      const char *blocked_in) {
    uint64_t length_ns = MS(to_ms - from_ms);
    experiment_add_slice(experiment, (Slice){MS(from_ms), length_ns, blocked_in ? 0 : length_ns,
                                             .thread = thread, .cpu = thread - 1});
    if (blocked_in)
        experiment_add_wait(experiment,
                            (Wait){MS(from_ms), length_ns, length_ns, thread,
                                   synthetic_stack(experiment, blocked_in), BLOCKED_IN_FUTEX});
}

static void add_solver(Experiment *experiment) {
    Id grid = add_grid(experiment);
    for (Id thread = 1; thread <= 2; thread++) {
        unsigned work_ms = thread == 1 ? 180 : 60;
        synthetic_samples(experiment, work_ms, REGION "relax:9", .time_ns = MS(100),
                          .thread = thread, .cpu = thread - 1, .address = GRID + 4096 * thread,
                          .object = grid, .size = 8, .flags = SAMPLE_READ);
        synthetic_samples(experiment, 20, REGION "relax:8", .thread = thread, .cpu = thread - 1);
        synthetic_samples(experiment, 180 - work_ms, REGION "libgomp!GOMP_barrier",
                          .thread = thread, .cpu = thread - 1);
    }
}

static void add_counters(Experiment *experiment, bool tuned) {
    Id tally = add_tally(experiment);
    for (Id thread = 2; thread <= 3; thread++)
        synthetic_samples(experiment, tuned ? 10 : 100,
                          thread == 2 ? "worker:50;count_hit:13" : "worker:51;count_miss:17",
                          .time_ns = MS(300) + thread * 100 * MICROSECOND_NS, .thread = thread,
                          .cpu = thread - 1, .address = tuned ? 0 : TALLY + 8 * (thread - 2),
                          .object = tuned ? 0 : tally, .size = 8,
                          .flags = tuned ? 0 : SAMPLE_READ | SAMPLE_WRITE);
}

Experiment *replay_experiment(bool tuned) {
    Experiment *experiment = synthetic_new();
    experiment->runs.at[1].measured |= MEASURED_ADDRESSES | MEASURED_SWITCHES;
    synthetic_samples(experiment, 50, "main:38;read_input:20;libc!memcpy", .thread = 1);
    synthetic_samples(experiment, 30, "main:38;read_input:21;读取网格:60", .thread = 1);
    synthetic_samples(experiment, 15,
                      "main:39;std::vector<std::pair<int, double>, std::allocator<std::pair<int, "
                      "double> > >::push_back(std::pair<int, double> const&):70",
                      .thread = 1);
    synthetic_samples(experiment, 5, "main:39;evil\033[2Jname:80", .thread = 1);
    add_solver(experiment);
    add_counters(experiment, tuned);
    experiment_amend_thread(experiment, 3)->name = text(experiment, "counter");

    unsigned end_ms = tuned ? 310 : 400;
    add_slice(experiment, 1, 0, 300, nullptr);
    add_slice(experiment, 1, 300, end_ms, "main:42;libc!pthread_join");
    add_slice(experiment, 2, 100, end_ms, nullptr);
    add_slice(experiment, 3, 0, 300, "worker:49;libc!pthread_mutex_lock");
    add_slice(experiment, 3, 300, end_ms, nullptr);
    experiment->runs.at[1].wall_ns = MS(end_ms);
    add_machine_code(experiment);
    place_functions(experiment);
    return experiment;
}
