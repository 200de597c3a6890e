#include "collector/session.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collector/rank.h"
#include "collector/source/machine.h"
#include "collector/source/proc_scan.h"
#include "common/clock.h"
#include "common/error.h"
#include "common/shell_words.h"

static void describe_run(Recorder *recorder, char **arguments) {
    const CollectOptions *options = recorder->options;
    Experiment *experiment = recorder->experiment;
    g_autofree char *command = shell_command(arguments);
    Run *run = recorder_run(recorder);
    run->rank = options->attach_pid ? NO_RANK : rank_number();
    run->group =
        run->rank == NO_RANK ? (uint64_t)g_random_int() << 32 | g_random_int() : rank_group();
    run->command = experiment_add_string(experiment, command);
    run->host = experiment_add_string(experiment, g_get_host_name());
    run->isa = experiment_add_string(experiment, ISA_NAME);
    run->analysis = experiment_add_string(experiment, analysis_name(options->analysis));
    run->cpus = cpus_allowed_count(options->attach_pid);
}

static void start_clock(Recorder *recorder) {
    recorder->start_ns = clock_now_ns();
    recorder_run(recorder)->start_unix_ns = g_get_real_time() * MICROSECOND_NS;
}

/* After the fork, so that the program keeps its own limit. */
static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (!getrlimit(RLIMIT_NOFILE, &limit))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* Keeps the collector's own files from the numbers of standard streams that are closed. The program
 * still finds those closed. */
static void reserve_standard_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
}

/* Those above standard error. */
static GArray *list_descriptors(void) {
    GArray *open_now = g_array_new(false, false, sizeof(int));
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int fd = atoi(entry->d_name);
        if (fd > STDERR_FILENO && fd != dirfd(folder))
            g_array_append_val(open_now, fd);
    }
    if (folder)
        closedir(folder);
    return open_now;
}

/* A pipe's other end must see its close when the program closes it, and a lock must go then too. */
static void leave_descriptors(const GArray *inherited) {
    for (unsigned i = 0; i < inherited->len; i++)
        close(g_array_index(inherited, int, i));
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0)
        return;
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    close(null);
}

static bool start_source(Session *session, pid_t pid, GError **error) {
    raise_descriptor_limit();
    session->recorder->paused = session->options->paused || session->options->delay_ns;
    if (session->recorder->paused)
        session->source->set_paused(session->source, true);
    return session->source->start(session->source, pid, error);
}

static bool attach(Session *session, GError **error) {
    pid_t pid = session->options->attach_pid;
    g_auto(GStrv) arguments = proc_arguments(pid);
    g_autofree char *name = proc_read(pid, "comm", nullptr);
    if (!arguments || !name)
        return failure(error, "there is no process %d", pid);
    pid_t process = proc_status_number(pid, "Tgid", 10);
    if (process != pid)
        return failure(error, "%d is a thread: attach to its process, %d", pid, process);
    int refusal = perf_source_refusal();
    if (refusal)
        return failure(error,
                       "attaching needs perf_event, which is refused here (%s): start the program "
                       "under `ptu collect --`, or see `ptu doctor`",
                       g_strerror(refusal));
    Recorder *recorder = session->recorder = recorder_new(session->options, true, clock_now_ns());
    describe_run(recorder, arguments);
    start_clock(recorder);
    if (!(session->source = perf_source_new(recorder, error)) ||
        !recorder_prepare(recorder, nullptr, error) ||
        !(session->output = output_new(recorder->experiment, session->options->output,
                                       g_strchomp(name), error)) ||
        !signals_begin(&session->signals, 0, error) || !start_source(session, pid, error))
        return false;
    proc_scan_threads(pid, recorder->start_ns, recorder_handle, recorder);
    if (!proc_scan_maps(pid, recorder->start_ns, recorder_handle, recorder))
        return failure(error, "cannot read the mappings of process %d", pid);
    recorder_start(recorder, pid);
    return true;
}

/* Goes as far as a child that waits to exec, with the source following it. */
static bool prepare_launch(Session *session, bool with_timers, GError **error) {
    if (!(session->launch = launch_new(session->options, error)))
        return false;
    Recorder *recorder = session->recorder = recorder_new(session->options, true, clock_now_ns());
    describe_run(recorder, session->options->command);
    session->source = with_timers ? timer_source_new(recorder, session->launch, error)
                                  : perf_source_new(recorder, error);
    return session->source && recorder_prepare(recorder, session->launch, error) &&
           launch_fork(session->launch, error) &&
           start_source(session, session->launch->pid, error);
}

/* Where perf_event is refused, or has no locked memory left, CPU timers take its place. */
static bool prepare_best_source(Session *session, GError **error) {
    const CollectOptions *options = session->options;
    int refusal = perf_source_refusal();
    if (refusal && (options->events || options->analysis == ANALYSIS_EVENTS))
        return failure(error,
                       "events need perf_event, which is refused here (%s): see `ptu doctor`",
                       g_strerror(refusal));
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    g_autoptr(GError) problem = nullptr;
    if (prepare_launch(session, refusal, &problem))
        return true;
    if (!g_error_matches(problem, SOURCE_ERROR, SOURCE_ERROR_NO_MEMORY) || options->events ||
        options->analysis == ANALYSIS_EVENTS) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    session_clear(session);
    setrlimit(RLIMIT_NOFILE, &descriptors);
    if (!prepare_launch(session, true, error)) {
        g_prefix_error(error, "%s; and ", problem->message);
        return false;
    }
    experiment_note(session->recorder->experiment, "Sampled with CPU timers: %s.",
                    problem->message);
    return true;
}

static bool launch(Session *session, GError **error) {
    if (!prepare_best_source(session, error))
        return false;
    Recorder *recorder = session->recorder;
    pid_t pid = session->launch->pid;
    if (!(session->output = output_new(recorder->experiment, session->options->output,
                                       session->options->command[0], error)) ||
        !signals_begin(&session->signals, pid, error))
        return false;
    /* Orphans stay descendants, which the right to read their memory may depend on. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    start_clock(recorder);
    recorder_start(recorder, pid);
    return launch_release(session->launch, error);
}

bool session_begin(Session *session, const CollectOptions *options, GError **error) {
    session->options = options;
    reserve_standard_streams();
    g_autoptr(GArray) inherited = list_descriptors();
    if (!(options->attach_pid ? attach(session, error) : launch(session, error)))
        return false;
    leave_descriptors(inherited);
    return true;
}

void session_stop_source(Session *session) {
    if (session->source)
        session->source->free(session->source);
    session->source = nullptr;
}

void session_detach(Session *session) {
    session_stop_source(session);
    g_clear_pointer(&session->output, output_free);
    g_clear_pointer(&session->recorder, recorder_free);
}

void session_clear(Session *session) {
    session_detach(session);
    signals_end(&session->signals);
    g_clear_pointer(&session->launch, launch_free);
}
