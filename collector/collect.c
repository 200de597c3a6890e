#include "collector/collect.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>

#include "collector/session.h"
#include "common/clock.h"
#include "common/error.h"
#include "common/plural.h"

constexpr uint64_t TICK_NS = 50 * MILLISECOND_NS;
/* Early ticks come sooner, to open the binaries of a program that ends or removes them at once. */
constexpr uint64_t FIRST_TICK_NS = 2 * MILLISECOND_NS;
/* The unwinder may hold a sample back for one more flush, and at most a second may be at risk. */
constexpr uint64_t FLUSH_NS = 450 * MILLISECOND_NS;
/* Processes that outlive the program are followed until they have been idle for this long. */
constexpr uint64_t LINGER_NS = SECOND_NS;

typedef struct {
    Session session;
    pid_t child; /* 0 once it has ended, and for an attach */
    int exit_status;
    bool has_children, stop_requested;
    uint64_t resume_ns, stop_ns, flush_ns;
    uint64_t busy_ns, busy_samples; /* when the count of samples last rose */
    GError *write_error;
} Collection;

static void reap(Collection *collection) {
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid != collection->child)
            continue;
        collection->child = 0;
        collection->exit_status = exit_status_of(status);
        collection->busy_ns = clock_now_ns();
        signals_forget_program(&collection->session.signals);
    }
    collection->has_children = pid == 0;
}

static void set_paused(Collection *collection, bool paused) {
    Session *session = &collection->session;
    collection->resume_ns = NEVER_NS;
    if (!session->source || session->recorder->paused == paused)
        return;
    session->source->drain(session->source, clock_now_ns());
    session->source->set_paused(session->source, paused);
    session->recorder->paused = paused;
}

static void handle_signals(Collection *collection) {
    for (Request request; (request = signals_next(&collection->session.signals));) {
        if (request == REQUEST_REAP)
            reap(collection);
        else if (request == REQUEST_STOP)
            collection->stop_requested = true;
        else
            set_paused(collection, request == REQUEST_PAUSE);
    }
}

static void sleep_until(Collection *collection, uint64_t wake_ns) {
    const Session *session = &collection->session;
    struct pollfd fds[] = {{session->signals.fd, POLLIN, 0},
                           {session->source ? session->source->wake_fd : -1, POLLIN, 0}};
    uint64_t now_ns = clock_now_ns(), sleep_ns = wake_ns > now_ns ? wake_ns - now_ns : 0;
    ppoll(fds, G_N_ELEMENTS(fds), &(struct timespec){sleep_ns / SECOND_NS, sleep_ns % SECOND_NS},
          nullptr);
    if (fds[0].revents)
        handle_signals(collection);
}

static void write_out(Collection *collection) {
    if (!collection->write_error)
        output_flush(collection->session.output, &collection->write_error);
}

static void flush(Collection *collection, uint64_t now_ns, bool last) {
    Session *session = &collection->session;
    session->source->account(session->source);
    recorder_flush(session->recorder, now_ns, last);
    write_out(collection);
    collection->flush_ns = now_ns + FLUSH_NS;
}

static bool program_is_over(Collection *collection, uint64_t now_ns) {
    const Recorder *recorder = collection->session.recorder;
    if (recorder->options->attach_pid)
        return !tasks_process_count(recorder->tasks);
    if (collection->busy_samples != recorder->sample_count) {
        collection->busy_samples = recorder->sample_count;
        collection->busy_ns = now_ns;
    }
    return !collection->child &&
           (!collection->has_children || now_ns >= collection->busy_ns + LINGER_NS);
}

/* Gives the time at which the recording ended. */
static uint64_t record(Collection *collection) {
    Session *session = &collection->session;
    for (uint64_t tick_ns = FIRST_TICK_NS;; tick_ns = MIN(2 * tick_ns, TICK_NS)) {
        uint64_t now_ns = clock_now_ns();
        session->source->drain(session->source, now_ns);
        if (now_ns >= collection->stop_ns || collection->stop_requested ||
            collection->write_error || program_is_over(collection, now_ns))
            return now_ns;
        if (now_ns >= collection->resume_ns)
            set_paused(collection, false);
        if (now_ns >= collection->flush_ns)
            flush(collection, now_ns, false);
        bool storm = session->recorder->switch_storm;
        uint64_t wake_ns = recorder_tick(session->recorder, now_ns);
        if (storm != session->recorder->switch_storm)
            session->source->set_switches(session->source, !session->recorder->switch_storm);
        wake_ns = MIN(wake_ns, MIN(collection->resume_ns, collection->stop_ns));
        wake_ns = MIN(wake_ns, session->source->wake_ns ?: NEVER_NS);
        sleep_until(collection, MIN(wake_ns, now_ns + tick_ns));
    }
}

static void announce(const Collection *collection) {
    const Session *session = &collection->session;
    const Run *run = &session->recorder->experiment->runs.at[1];
    const char *path = output_path(session->output);
    uint64_t count = session->recorder->sample_count;
    if (collection->write_error)
        fprintf(stderr, "ptu: %s; the recording ends here, and what was written can be read\n",
                collection->write_error->message);
    else if (run->rank <= 0)
        fprintf(stderr, "ptu: wrote %s: %" PRIu64 " sample%s in %.2f s%s. Next: ptu report%s%s\n",
                path, count, plural(count), run->wall_ns * 1e-9,
                run->rank ? "" : ", and a file for each other rank",
                session->options->output ? " -i " : "", session->options->output ? path : "");
    if (run->lost_samples)
        fprintf(stderr,
                "ptu: %" PRIu64 " samples were lost; try a lower -F, or a higher `ulimit -l`\n",
                run->lost_samples);
    if (collection->child)
        fputs("ptu: the program runs on\n", stderr);
}

static void finish(Collection *collection, uint64_t end_ns) {
    Session *session = &collection->session;
    Recorder *recorder = session->recorder;
    if (session->launch && !collection->child) {
        recorder_run(recorder)->exit_status = collection->exit_status;
        if (collection->has_children && tasks_process_count(recorder->tasks))
            experiment_note(
                recorder->experiment,
                "Processes that outlived the program were still there when the recording ended.");
    }
    /* With the samples safe in the file, naming can be cut short and redone on opening. */
    flush(collection, end_ns, true);
    session_stop_source(session);
    if (!collection->write_error)
        recorder_finish(recorder);
    write_out(collection);
    announce(collection);
    session_detach(session);
}

int collect_run(const CollectOptions *options, GError **error) {
    Collection collection = {.has_children = true};
    Session *session = &collection.session;
    if (session_begin(session, options, error)) {
        uint64_t begin_ns = session->recorder->start_ns + options->delay_ns;
        collection.child = session->launch ? session->launch->pid : 0;
        collection.resume_ns = options->delay_ns ? begin_ns : NEVER_NS;
        collection.stop_ns = options->duration_ns ? begin_ns + options->duration_ns : NEVER_NS;
        finish(&collection, record(&collection));
        while (collection.child)
            sleep_until(&collection, clock_now_ns() + SECOND_NS);
    }
    session_clear(session);
    g_clear_error(&collection.write_error);
    return collection.exit_status;
}
