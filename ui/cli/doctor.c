/* `ptu doctor`: what this machine lets this user measure, and what would allow more. */
#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "collector/access/watchpoints.h"
#include "collector/preload/preload.h"
#include "collector/source/machine.h"
#include "collector/source/perf_plan.h"
#include "ui/cli/command.h"

enum { AMPLE_LOCKED_KB_A_CPU = 1024 };

typedef struct {
    PerfAbilities perf;
    long paranoid;
} Machine;

/* `remedy` is a command, or null if there is none. */
static void tell(const char *topic, bool works, const char *detail, const char *remedy) {
    printf("%-4s %-18s %s\n", works ? "yes" : "no", topic, detail);
    if (!works && remedy)
        printf("%-23s to enable: %s\n", "", remedy);
}

static void check_perf_event(const Machine *machine) {
    int refusal = machine->perf.refusal;
    const char *detail = "stacks, data addresses and waits, with nothing injected",
               *remedy = nullptr;
    g_autofree char *why = nullptr;
    if (refusal == EACCES && machine->paranoid > 2) {
        detail = why = g_strdup_printf("kernel.perf_event_paranoid is %ld", machine->paranoid);
        remedy = "sudo sysctl kernel.perf_event_paranoid=2";
    } else if (refusal && prctl(PR_GET_SECCOMP) > 0) {
        detail = "a seccomp filter refuses it, as in most containers";
        remedy = "docker run --cap-add PERFMON ...";
    } else if (refusal) {
        detail = why =
            g_strdup_printf("refused by the kernel or a security module: %s", g_strerror(refusal));
    }
    tell("perf_event", !refusal, detail, remedy);
}

static void check_agent(const Machine *machine) {
    g_autoptr(GError) error = nullptr;
    g_autofree char *path = preload_library_path(&error);
    const char *uses = machine->perf.refusal
                           ? "CPU timers sample in perf_event's place; -a memory and -a calls work"
                           : "for -a memory, -a calls and CPU timers";
    tell("agent", path, path ? uses : error->message, "make install");
}

/* Whether the plans, which it takes, exist and all open. */
static bool plans_open(GArray *plans, const Machine *machine) {
    bool open = plans->len;
    for (unsigned i = 0; i < plans->len; i++) {
        EventPlan *plan = &g_array_index(plans, EventPlan, i);
        event_plan_complete(plan, machine->perf, DEFAULT_FREQUENCY_HZ);
        open &= !event_plan_try(plan);
    }
    g_array_unref(plans);
    return open;
}

static void check_hardware(const Machine *machine) {
    GArray *counters = event_plans_new(), *precise = event_plans_new();
    event_plans_add(counters, PMU_FOLDER, "cycles,instructions", nullptr);
    event_plans_add_precise_memory(precise, PMU_FOLDER);
    bool has_precise = precise->len, counts = plans_open(counters, machine),
         is_precise = plans_open(precise, machine);
    bool watches = watchpoints_self_test();
    tell("watchpoints", watches,
         watches ? "prove that accesses to a cacheline interleave"
                 : "they do not fire here; sharing is judged from samples",
         nullptr);
    tell("hardware events", counts,
         counts ? "-a events and -e"
                : "no PMU, as on most virtual machines; only -a events and -e need one",
         nullptr);
    tell("precise memory", is_precise,
         is_precise    ? "-a memory adds latency, cache level and HITM"
         : has_precise ? "the processor has PEBS or IBS, but the kernel refuses it"
                       : "no PEBS or IBS; data addresses come from registers",
         has_precise && !machine->perf.kernel ? "sudo sysctl kernel.perf_event_paranoid=1"
                                              : nullptr);
}

static void check_kernel(const Machine *machine) {
    bool sampled = machine->perf.kernel;
    tell("kernel frames", sampled,
         sampled ? "time in the kernel has stacks"
                 : "time in the kernel is counted, but has no stacks",
         "sudo sysctl kernel.perf_event_paranoid=1 kernel.kptr_restrict=0");
}

static void check_locked_memory(void) {
    struct rlimit own = {};
    getrlimit(RLIMIT_MEMLOCK, &own);
    cpu_set_t online = cpus_online();
    uint64_t kb =
        kernel_setting("perf_event_mlock_kb", 0) + own.rlim_cur / 1024 / CPU_COUNT(&online);
    bool ample = kb > AMPLE_LOCKED_KB_A_CPU;
    g_autofree char *detail = own.rlim_cur == RLIM_INFINITY
                                  ? g_strdup("unlimited")
                                  : g_strdup_printf("%" G_GUINT64_FORMAT " KB a CPU%s", kb,
                                                    ample ? "" : "; a few samples may be lost");
    tell("locked memory", ample, detail, "sudo sysctl kernel.perf_event_mlock_kb=4100");
}

static void check_attach(void) {
    long scope = kernel_setting("yama/ptrace_scope", 0);
    tell("attach in full", !scope,
         scope ? "-p samples, but cannot read the stacks of blocked threads"
               : "-p can read your own processes",
         "sudo sysctl kernel.yama.ptrace_scope=0");
}

static int run(int argc, char **argv, GError **error) {
    g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
    g_option_context_set_summary(context, "Says what this machine lets you measure, and the "
                                          "command that would allow more.\nIt changes nothing.");
    if (!parse_options(context, &argc, &argv, error))
        return PTU_ERROR_USAGE;
    if (argc > 1)
        return usage_failure(error, "`ptu doctor` takes no arguments");
    Machine machine = {perf_abilities(), kernel_setting("perf_event_paranoid", 2)};
    check_perf_event(&machine);
    check_agent(&machine);
    if (machine.perf.refusal) {
        puts("\nptu will sample with CPU timers. Attaching, static programs, events, watchpoints "
             "and\ncontext switches need perf_event.");
        return 0;
    }
    check_hardware(&machine);
    check_kernel(&machine);
    check_locked_memory();
    check_attach();
    puts("\nptu will sample with perf_event.");
    return 0;
}

const Command doctor_command = {"doctor", "say what this machine allows, and how to allow more",
                                run};
